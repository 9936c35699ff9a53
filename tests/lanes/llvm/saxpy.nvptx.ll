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
  %x7 = alloca i32
  store i32 0, ptr %x7
  %x8 = alloca i32
  store i32 0, ptr %x8
  %x10 = alloca i32
  store i32 0, ptr %x10
  %x11 = alloca i32
  store i32 0, ptr %x11
  %x12 = alloca i32
  store i32 0, ptr %x12
  %x14 = alloca i32
  store i32 0, ptr %x14
  %x15 = alloca i1
  store i1 false, ptr %x15
  %x16 = alloca i64
  store i64 0, ptr %x16
  %x17 = alloca i64
  store i64 0, ptr %x17
  %x19 = alloca i64
  store i64 0, ptr %x19
  %x20 = alloca i32
  store i32 0, ptr %x20
  %x21 = alloca i64
  store i64 0, ptr %x21
  %x22 = alloca i32
  store i32 0, ptr %x22
  %x23 = alloca i64
  store i64 0, ptr %x23
  %x24 = alloca i64
  store i64 0, ptr %x24
  %x25 = alloca i64
  store i64 0, ptr %x25
  %x26 = alloca i64
  store i64 0, ptr %x26
  %x27 = alloca float
  store float bitcast (i32 0 to float), ptr %x27
  %x28 = alloca float
  store float bitcast (i32 0 to float), ptr %x28
  %x29 = alloca i64
  store i64 0, ptr %x29
  %x30 = alloca i64
  store i64 0, ptr %x30
  %x31 = alloca i64
  store i64 0, ptr %x31
  %x32 = alloca i64
  store i64 0, ptr %x32
  %x33 = alloca float
  store float bitcast (i32 0 to float), ptr %x33
  %x34 = alloca float
  store float bitcast (i32 0 to float), ptr %x34
  %x35 = alloca float
  store float bitcast (i32 0 to float), ptr %x35
  %x36 = alloca float
  store float bitcast (i32 0 to float), ptr %x36
  %x37 = alloca float
  store float bitcast (i32 0 to float), ptr %x37
  %x38 = alloca i64
  store i64 0, ptr %x38
  %x39 = alloca i64
  store i64 0, ptr %x39
  %x40 = alloca i64
  store i64 0, ptr %x40
  %x41 = alloca i64
  store i64 0, ptr %x41
  %x43 = alloca i64
  store i64 0, ptr %x43
  %x45 = alloca i64
  store i64 0, ptr %x45
  %x46 = alloca i64
  store i64 0, ptr %x46
  %x48 = alloca i64
  store i64 0, ptr %x48
  %x49 = alloca i64
  store i64 0, ptr %x49
  %x50 = alloca i64
  store i64 0, ptr %x50
  %x53 = alloca i32
  store i32 0, ptr %x53
  %x54 = alloca i32
  store i32 0, ptr %x54
  %x55 = alloca i1
  store i1 false, ptr %x55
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
  %t8 = getelementptr i8, ptr addrspace(1) %t7, i64 2152
  %t9 = load i32, ptr addrspace(1) %t8, align 4, !invariant.load !{}
  store i32 %t9, ptr %x2
  %t10 = load i64, ptr %x0
  %t11 = inttoptr i64 %t10 to ptr addrspace(1)
  %t12 = getelementptr i8, ptr addrspace(1) %t11, i64 80
  %t13 = load i32, ptr addrspace(1) %t12, align 4, !invariant.load !{}
  store i32 %t13, ptr %x3
  %t14 = load i64, ptr %x0
  %t15 = inttoptr i64 %t14 to ptr addrspace(1)
  %t16 = getelementptr i8, ptr addrspace(1) %t15, i64 76
  %t17 = load i32, ptr addrspace(1) %t16, align 4, !invariant.load !{}
  store i32 %t17, ptr %x4
  %t18 = load i32, ptr %x1
  %t19 = and i32 0, 31
  %t20 = lshr i32 %t18, %t19
  store i32 %t20, ptr %x7
  %t21 = and i32 0, 31
  %t22 = shl i32 1, %t21
  store i32 %t22, ptr %x8
  %t23 = load i32, ptr %x8
  %t24 = sub i32 %t23, 1
  store i32 %t24, ptr %x10
  %t25 = load i32, ptr %x1
  %t26 = load i32, ptr %x3
  %t27 = add i32 %t25, %t26
  store i32 %t27, ptr %x11
  %t28 = load i32, ptr %x1
  %t29 = load i32, ptr %x10
  %t30 = and i32 %t28, %t29
  store i32 %t30, ptr %x12
  %t31 = load i32, ptr %x11
  %t32 = mul i32 %t31, -1640531535
  store i32 %t32, ptr %x14
  %t33 = load i32, ptr %x7
  %t34 = load i32, ptr %x2
  %t35 = icmp ult i32 %t33, %t34
  store i1 %t35, ptr %x15
  %t36 = load i1, ptr %x15
  br i1 %t36, label %block1, label %block2, !prof !{!"branch_weights", i32 100000, i32 1}
block1:
  %t37 = load i64, ptr %x0
  %t38 = inttoptr i64 %t37 to ptr addrspace(1)
  %t39 = getelementptr i8, ptr addrspace(1) %t38, i64 64
  %t40 = load i64, ptr addrspace(1) %t39, align 8, !invariant.load !{}
  store i64 %t40, ptr %x16
  %t41 = load i32, ptr %x1
  %t42 = sext i32 %t41 to i64
  store i64 %t42, ptr %x17
  %t43 = load i64, ptr %x17
  %t44 = mul i64 %t43, 9172280020729593856
  store i64 %t44, ptr %x19
  %t45 = load i64, ptr %x16
  %t46 = load i64, ptr %x19
  %t47 = add i64 %t45, %t46
  store i64 %t47, ptr %x21
  br label %block3
block2:
  ret void
block3:
  %t48 = load i32, ptr %x7
  store i32 %t48, ptr %x22
  br label %block4
block4:
  %t49 = load i64, ptr %x0
  %t50 = inttoptr i64 %t49 to ptr addrspace(1)
  %t51 = getelementptr i8, ptr addrspace(1) %t50, i64 2160
  %t52 = load i64, ptr addrspace(1) %t51, align 8, !invariant.load !{}
  store i64 %t52, ptr %x23
  %t53 = load i64, ptr %x0
  %t54 = inttoptr i64 %t53 to ptr addrspace(1)
  %t55 = getelementptr i8, ptr addrspace(1) %t54, i64 0
  %t56 = load i64, ptr addrspace(1) %t55, align 8, !invariant.load !{}
  store i64 %t56, ptr %x24
  %t57 = load i64, ptr %x24
  %t58 = load i64, ptr %x23
  %t59 = add i64 %t57, %t58
  store i64 %t59, ptr %x25
  %t60 = load i32, ptr %x22
  %t61 = sext i32 %t60 to i64
  store i64 %t61, ptr %x26
  %t62 = load i64, ptr %x25
  %t63 = inttoptr i64 %t62 to ptr addrspace(1)
  %t64 = load i64, ptr %x26
  %t65 = getelementptr i32, ptr addrspace(1) %t63, i64 %t64
  %t66 = getelementptr i8, ptr addrspace(1) %t65, i64 16
  %t67 = load float, ptr addrspace(1) %t66, align 4
  store float %t67, ptr %x27
  %t68 = load float, ptr %x27
  store float %t68, ptr %x28
  %t69 = load i64, ptr %x0
  %t70 = inttoptr i64 %t69 to ptr addrspace(1)
  %t71 = getelementptr i8, ptr addrspace(1) %t70, i64 2168
  %t72 = load i64, ptr addrspace(1) %t71, align 8, !invariant.load !{}
  store i64 %t72, ptr %x29
  %t73 = load i64, ptr %x0
  %t74 = inttoptr i64 %t73 to ptr addrspace(1)
  %t75 = getelementptr i8, ptr addrspace(1) %t74, i64 0
  %t76 = load i64, ptr addrspace(1) %t75, align 8, !invariant.load !{}
  store i64 %t76, ptr %x30
  %t77 = load i64, ptr %x30
  %t78 = load i64, ptr %x29
  %t79 = add i64 %t77, %t78
  store i64 %t79, ptr %x31
  %t80 = load i32, ptr %x22
  %t81 = sext i32 %t80 to i64
  store i64 %t81, ptr %x32
  %t82 = load i64, ptr %x31
  %t83 = inttoptr i64 %t82 to ptr addrspace(1)
  %t84 = load i64, ptr %x32
  %t85 = getelementptr i32, ptr addrspace(1) %t83, i64 %t84
  %t86 = getelementptr i8, ptr addrspace(1) %t85, i64 16
  %t87 = load float, ptr addrspace(1) %t86, align 4
  store float %t87, ptr %x33
  %t88 = load float, ptr %x33
  store float %t88, ptr %x34
  %t89 = load i64, ptr %x0
  %t90 = inttoptr i64 %t89 to ptr addrspace(1)
  %t91 = getelementptr i8, ptr addrspace(1) %t90, i64 2176
  %t92 = load float, ptr addrspace(1) %t91, align 4, !invariant.load !{}
  store float %t92, ptr %x35
  %t93 = load float, ptr %x28
  %t94 = load float, ptr %x35
  %t95 = fmul float %t93, %t94
  store float %t95, ptr %x36
  %t96 = load float, ptr %x36
  %t97 = load float, ptr %x34
  %t98 = fadd float %t96, %t97
  store float %t98, ptr %x37
  %t99 = load i64, ptr %x0
  %t100 = inttoptr i64 %t99 to ptr addrspace(1)
  %t101 = getelementptr i8, ptr addrspace(1) %t100, i64 2168
  %t102 = load i64, ptr addrspace(1) %t101, align 8, !invariant.load !{}
  store i64 %t102, ptr %x38
  %t103 = load i64, ptr %x0
  %t104 = inttoptr i64 %t103 to ptr addrspace(1)
  %t105 = getelementptr i8, ptr addrspace(1) %t104, i64 0
  %t106 = load i64, ptr addrspace(1) %t105, align 8, !invariant.load !{}
  store i64 %t106, ptr %x39
  %t107 = load i64, ptr %x39
  %t108 = load i64, ptr %x38
  %t109 = add i64 %t107, %t108
  store i64 %t109, ptr %x40
  %t110 = load i32, ptr %x22
  %t111 = sext i32 %t110 to i64
  store i64 %t111, ptr %x41
  %t112 = load i64, ptr %x40
  %t113 = inttoptr i64 %t112 to ptr addrspace(1)
  %t114 = load i64, ptr %x41
  %t115 = getelementptr i32, ptr addrspace(1) %t113, i64 %t114
  %t116 = getelementptr i8, ptr addrspace(1) %t115, i64 16
  %t117 = load float, ptr %x37
  store float %t117, ptr addrspace(1) %t116, align 4
  %t118 = load i64, ptr %x38
  %t119 = add i64 %t118, 16
  store i64 %t119, ptr %x43
  %t120 = load i64, ptr %x41
  %t121 = mul i64 %t120, 4
  store i64 %t121, ptr %x45
  %t122 = load i64, ptr %x43
  %t123 = load i64, ptr %x45
  %t124 = add i64 %t122, %t123
  store i64 %t124, ptr %x46
  %t125 = load i64, ptr %x46
  %t126 = and i64 2, 63
  %t127 = lshr i64 %t125, %t126
  store i64 %t127, ptr %x48
  %t128 = load i64, ptr %x0
  %t129 = inttoptr i64 %t128 to ptr addrspace(1)
  %t130 = getelementptr i8, ptr addrspace(1) %t129, i64 8
  %t131 = load i64, ptr addrspace(1) %t130, align 8, !invariant.load !{}
  store i64 %t131, ptr %x49
  %t132 = load i64, ptr %x49
  %t133 = load i64, ptr %x48
  %t134 = add i64 %t132, %t133
  store i64 %t134, ptr %x50
  %t135 = load i64, ptr %x50
  %t136 = inttoptr i64 %t135 to ptr addrspace(1)
  %t137 = getelementptr i8, ptr addrspace(1) %t136, i64 0
  %t138 = trunc i32 -1 to i8
  store i8 %t138, ptr addrspace(1) %t137, align 1
  br label %block5
block5:
  %t139 = load i32, ptr %x22
  %t140 = add i32 %t139, 1
  store i32 %t140, ptr %x53
  %t141 = load i64, ptr %x0
  %t142 = inttoptr i64 %t141 to ptr addrspace(1)
  %t143 = getelementptr i8, ptr addrspace(1) %t142, i64 2152
  %t144 = load i32, ptr addrspace(1) %t143, align 4, !invariant.load !{}
  store i32 %t144, ptr %x54
  %t145 = load i32, ptr %x53
  %t146 = load i32, ptr %x54
  %t147 = icmp slt i32 %t145, %t146
  store i1 %t147, ptr %x55
  ret void
block6:
  ret void
block7:
  ret void
}
