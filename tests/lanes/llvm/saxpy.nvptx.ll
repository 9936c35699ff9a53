declare i32 @llvm.nvvm.read.ptx.sreg.ctaid.x()
declare i32 @llvm.nvvm.read.ptx.sreg.ntid.x()
declare i32 @llvm.nvvm.read.ptx.sreg.tid.x()
define ptx_kernel void @kernel(i64 %launch) nounwind "no-jump-tables"="true" {
entry:
  %x0 = alloca i64
  store i64 0, ptr %x0
  %x1 = alloca i32
  store i32 0, ptr %x1
  %x2 = alloca i32
  store i32 0, ptr %x2
  %x3 = alloca i32
  store i32 0, ptr %x3
  %x4 = alloca i32
  store i32 0, ptr %x4
  %x5 = alloca i32
  store i32 0, ptr %x5
  %x6 = alloca i32
  store i32 0, ptr %x6
  %x9 = alloca i32
  store i32 0, ptr %x9
  %x10 = alloca i32
  store i32 0, ptr %x10
  %x12 = alloca i32
  store i32 0, ptr %x12
  %x13 = alloca i32
  store i32 0, ptr %x13
  %x14 = alloca i32
  store i32 0, ptr %x14
  %x16 = alloca i32
  store i32 0, ptr %x16
  %x18 = alloca i1
  store i1 false, ptr %x18
  %x19 = alloca i64
  store i64 0, ptr %x19
  %x20 = alloca i64
  store i64 0, ptr %x20
  %x22 = alloca i64
  store i64 0, ptr %x22
  %x23 = alloca i32
  store i32 0, ptr %x23
  %x24 = alloca i64
  store i64 0, ptr %x24
  %x25 = alloca i32
  store i32 0, ptr %x25
  %x26 = alloca i64
  store i64 0, ptr %x26
  %x27 = alloca i64
  store i64 0, ptr %x27
  %x28 = alloca i64
  store i64 0, ptr %x28
  %x29 = alloca i64
  store i64 0, ptr %x29
  %x30 = alloca float
  store float bitcast (i32 0 to float), ptr %x30
  %x31 = alloca float
  store float bitcast (i32 0 to float), ptr %x31
  %x32 = alloca i64
  store i64 0, ptr %x32
  %x33 = alloca i64
  store i64 0, ptr %x33
  %x34 = alloca i64
  store i64 0, ptr %x34
  %x35 = alloca i64
  store i64 0, ptr %x35
  %x36 = alloca float
  store float bitcast (i32 0 to float), ptr %x36
  %x37 = alloca float
  store float bitcast (i32 0 to float), ptr %x37
  %x38 = alloca float
  store float bitcast (i32 0 to float), ptr %x38
  %x39 = alloca float
  store float bitcast (i32 0 to float), ptr %x39
  %x40 = alloca float
  store float bitcast (i32 0 to float), ptr %x40
  %x41 = alloca i64
  store i64 0, ptr %x41
  %x42 = alloca i64
  store i64 0, ptr %x42
  %x43 = alloca i64
  store i64 0, ptr %x43
  %x44 = alloca i64
  store i64 0, ptr %x44
  %x46 = alloca i64
  store i64 0, ptr %x46
  %x48 = alloca i64
  store i64 0, ptr %x48
  %x49 = alloca i64
  store i64 0, ptr %x49
  %x51 = alloca i64
  store i64 0, ptr %x51
  %x52 = alloca i64
  store i64 0, ptr %x52
  %x53 = alloca i64
  store i64 0, ptr %x53
  %x56 = alloca i32
  store i32 0, ptr %x56
  %x57 = alloca i32
  store i32 0, ptr %x57
  %x58 = alloca i1
  store i1 false, ptr %x58
  br label %block0
block0:
  store i64 %launch, ptr %x0
  %t1 = call i32 @llvm.nvvm.read.ptx.sreg.ctaid.x()
  %t2 = call i32 @llvm.nvvm.read.ptx.sreg.ntid.x()
  %t3 = call i32 @llvm.nvvm.read.ptx.sreg.tid.x()
  %t4 = mul i32 %t1, %t2
  %t5 = add i32 %t4, %t3
  store i32 %t5, ptr %x1
  %t6 = load i64, ptr %x0
  %t7 = inttoptr i64 %t6 to ptr addrspace(1)
  %t8 = getelementptr i8, ptr addrspace(1) %t7, i64 2160
  %t9 = load i32, ptr addrspace(1) %t8, align 4, !invariant.load !{}
  store i32 %t9, ptr %x2
  %t10 = load i64, ptr %x0
  %t11 = inttoptr i64 %t10 to ptr addrspace(1)
  %t12 = getelementptr i8, ptr addrspace(1) %t11, i64 84
  %t13 = load i32, ptr addrspace(1) %t12, align 4, !invariant.load !{}
  store i32 %t13, ptr %x3
  %t14 = load i64, ptr %x0
  %t15 = inttoptr i64 %t14 to ptr addrspace(1)
  %t16 = getelementptr i8, ptr addrspace(1) %t15, i64 76
  %t17 = load i32, ptr addrspace(1) %t16, align 4, !invariant.load !{}
  store i32 %t17, ptr %x4
  %t18 = load i64, ptr %x0
  %t19 = inttoptr i64 %t18 to ptr addrspace(1)
  %t20 = getelementptr i8, ptr addrspace(1) %t19, i64 92
  %t21 = load i32, ptr addrspace(1) %t20, align 4, !invariant.load !{}
  store i32 %t21, ptr %x5
  %t22 = load i32, ptr %x5
  %t23 = load i32, ptr %x1
  %t24 = add i32 %t22, %t23
  store i32 %t24, ptr %x6
  %t25 = load i32, ptr %x6
  %t26 = and i32 0, 31
  %t27 = lshr i32 %t25, %t26
  store i32 %t27, ptr %x9
  %t28 = and i32 0, 31
  %t29 = shl i32 1, %t28
  store i32 %t29, ptr %x10
  %t30 = load i32, ptr %x10
  %t31 = sub i32 %t30, 1
  store i32 %t31, ptr %x12
  %t32 = load i32, ptr %x6
  %t33 = load i32, ptr %x3
  %t34 = add i32 %t32, %t33
  store i32 %t34, ptr %x13
  %t35 = load i32, ptr %x6
  %t36 = load i32, ptr %x12
  %t37 = and i32 %t35, %t36
  store i32 %t37, ptr %x14
  %t38 = load i32, ptr %x13
  %t39 = mul i32 %t38, -1640531535
  store i32 %t39, ptr %x16
  %t40 = load i32, ptr %x9
  %t41 = load i32, ptr %x2
  %t42 = icmp ult i32 %t40, %t41
  store i1 %t42, ptr %x18
  %t43 = load i1, ptr %x18
  br i1 %t43, label %block1, label %block2, !prof !{!"branch_weights", i32 100000, i32 1}
block1:
  %t44 = load i64, ptr %x0
  %t45 = inttoptr i64 %t44 to ptr addrspace(1)
  %t46 = getelementptr i8, ptr addrspace(1) %t45, i64 64
  %t47 = load i64, ptr addrspace(1) %t46, align 8, !invariant.load !{}
  store i64 %t47, ptr %x19
  %t48 = load i32, ptr %x6
  %t49 = sext i32 %t48 to i64
  store i64 %t49, ptr %x20
  %t50 = load i64, ptr %x20
  %t51 = mul i64 %t50, 9172280020729593856
  store i64 %t51, ptr %x22
  %t52 = load i64, ptr %x19
  %t53 = load i64, ptr %x22
  %t54 = add i64 %t52, %t53
  store i64 %t54, ptr %x24
  br label %block3
block2:
  ret void
block3:
  %t55 = load i32, ptr %x9
  store i32 %t55, ptr %x25
  br label %block4
block4:
  %t56 = load i64, ptr %x0
  %t57 = inttoptr i64 %t56 to ptr addrspace(1)
  %t58 = getelementptr i8, ptr addrspace(1) %t57, i64 2168
  %t59 = load i64, ptr addrspace(1) %t58, align 8, !invariant.load !{}
  store i64 %t59, ptr %x26
  %t60 = load i64, ptr %x0
  %t61 = inttoptr i64 %t60 to ptr addrspace(1)
  %t62 = getelementptr i8, ptr addrspace(1) %t61, i64 0
  %t63 = load i64, ptr addrspace(1) %t62, align 8, !invariant.load !{}
  store i64 %t63, ptr %x27
  %t64 = load i64, ptr %x27
  %t65 = load i64, ptr %x26
  %t66 = add i64 %t64, %t65
  store i64 %t66, ptr %x28
  %t67 = load i32, ptr %x25
  %t68 = sext i32 %t67 to i64
  store i64 %t68, ptr %x29
  %t69 = load i64, ptr %x28
  %t70 = inttoptr i64 %t69 to ptr addrspace(1)
  %t71 = load i64, ptr %x29
  %t72 = getelementptr i32, ptr addrspace(1) %t70, i64 %t71
  %t73 = getelementptr i8, ptr addrspace(1) %t72, i64 16
  %t74 = load float, ptr addrspace(1) %t73, align 4
  store float %t74, ptr %x30
  %t75 = load float, ptr %x30
  store float %t75, ptr %x31
  %t76 = load i64, ptr %x0
  %t77 = inttoptr i64 %t76 to ptr addrspace(1)
  %t78 = getelementptr i8, ptr addrspace(1) %t77, i64 2176
  %t79 = load i64, ptr addrspace(1) %t78, align 8, !invariant.load !{}
  store i64 %t79, ptr %x32
  %t80 = load i64, ptr %x0
  %t81 = inttoptr i64 %t80 to ptr addrspace(1)
  %t82 = getelementptr i8, ptr addrspace(1) %t81, i64 0
  %t83 = load i64, ptr addrspace(1) %t82, align 8, !invariant.load !{}
  store i64 %t83, ptr %x33
  %t84 = load i64, ptr %x33
  %t85 = load i64, ptr %x32
  %t86 = add i64 %t84, %t85
  store i64 %t86, ptr %x34
  %t87 = load i32, ptr %x25
  %t88 = sext i32 %t87 to i64
  store i64 %t88, ptr %x35
  %t89 = load i64, ptr %x34
  %t90 = inttoptr i64 %t89 to ptr addrspace(1)
  %t91 = load i64, ptr %x35
  %t92 = getelementptr i32, ptr addrspace(1) %t90, i64 %t91
  %t93 = getelementptr i8, ptr addrspace(1) %t92, i64 16
  %t94 = load float, ptr addrspace(1) %t93, align 4
  store float %t94, ptr %x36
  %t95 = load float, ptr %x36
  store float %t95, ptr %x37
  %t96 = load i64, ptr %x0
  %t97 = inttoptr i64 %t96 to ptr addrspace(1)
  %t98 = getelementptr i8, ptr addrspace(1) %t97, i64 2184
  %t99 = load float, ptr addrspace(1) %t98, align 4, !invariant.load !{}
  store float %t99, ptr %x38
  %t100 = load float, ptr %x31
  %t101 = load float, ptr %x38
  %t102 = fmul float %t100, %t101
  store float %t102, ptr %x39
  %t103 = load float, ptr %x39
  %t104 = load float, ptr %x37
  %t105 = fadd float %t103, %t104
  store float %t105, ptr %x40
  %t106 = load i64, ptr %x0
  %t107 = inttoptr i64 %t106 to ptr addrspace(1)
  %t108 = getelementptr i8, ptr addrspace(1) %t107, i64 2176
  %t109 = load i64, ptr addrspace(1) %t108, align 8, !invariant.load !{}
  store i64 %t109, ptr %x41
  %t110 = load i64, ptr %x0
  %t111 = inttoptr i64 %t110 to ptr addrspace(1)
  %t112 = getelementptr i8, ptr addrspace(1) %t111, i64 0
  %t113 = load i64, ptr addrspace(1) %t112, align 8, !invariant.load !{}
  store i64 %t113, ptr %x42
  %t114 = load i64, ptr %x42
  %t115 = load i64, ptr %x41
  %t116 = add i64 %t114, %t115
  store i64 %t116, ptr %x43
  %t117 = load i32, ptr %x25
  %t118 = sext i32 %t117 to i64
  store i64 %t118, ptr %x44
  %t119 = load i64, ptr %x43
  %t120 = inttoptr i64 %t119 to ptr addrspace(1)
  %t121 = load i64, ptr %x44
  %t122 = getelementptr i32, ptr addrspace(1) %t120, i64 %t121
  %t123 = getelementptr i8, ptr addrspace(1) %t122, i64 16
  %t124 = load float, ptr %x40
  store float %t124, ptr addrspace(1) %t123, align 4
  %t125 = load i64, ptr %x41
  %t126 = add i64 %t125, 16
  store i64 %t126, ptr %x46
  %t127 = load i64, ptr %x44
  %t128 = mul i64 %t127, 4
  store i64 %t128, ptr %x48
  %t129 = load i64, ptr %x46
  %t130 = load i64, ptr %x48
  %t131 = add i64 %t129, %t130
  store i64 %t131, ptr %x49
  %t132 = load i64, ptr %x49
  %t133 = and i64 2, 63
  %t134 = lshr i64 %t132, %t133
  store i64 %t134, ptr %x51
  %t135 = load i64, ptr %x0
  %t136 = inttoptr i64 %t135 to ptr addrspace(1)
  %t137 = getelementptr i8, ptr addrspace(1) %t136, i64 8
  %t138 = load i64, ptr addrspace(1) %t137, align 8, !invariant.load !{}
  store i64 %t138, ptr %x52
  %t139 = load i64, ptr %x52
  %t140 = load i64, ptr %x51
  %t141 = add i64 %t139, %t140
  store i64 %t141, ptr %x53
  %t142 = load i64, ptr %x53
  %t143 = inttoptr i64 %t142 to ptr addrspace(1)
  %t144 = getelementptr i8, ptr addrspace(1) %t143, i64 0
  %t145 = trunc i32 -1 to i8
  store i8 %t145, ptr addrspace(1) %t144, align 1
  br label %block5
block5:
  %t146 = load i32, ptr %x25
  %t147 = add i32 %t146, 1
  store i32 %t147, ptr %x56
  %t148 = load i64, ptr %x0
  %t149 = inttoptr i64 %t148 to ptr addrspace(1)
  %t150 = getelementptr i8, ptr addrspace(1) %t149, i64 2160
  %t151 = load i32, ptr addrspace(1) %t150, align 4, !invariant.load !{}
  store i32 %t151, ptr %x57
  %t152 = load i32, ptr %x56
  %t153 = load i32, ptr %x57
  %t154 = icmp slt i32 %t152, %t153
  store i1 %t154, ptr %x58
  ret void
block6:
  ret void
block7:
  ret void
}
