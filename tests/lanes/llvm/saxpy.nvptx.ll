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
  %x29 = alloca i32
  store i32 0, ptr %x29
  %x30 = alloca i64
  store i64 0, ptr %x30
  %x31 = alloca i64
  store i64 0, ptr %x31
  %x32 = alloca i64
  store i64 0, ptr %x32
  %x33 = alloca i64
  store i64 0, ptr %x33
  %x34 = alloca i64
  store i64 0, ptr %x34
  %x35 = alloca float
  store float bitcast (i32 0 to float), ptr %x35
  %x36 = alloca float
  store float bitcast (i32 0 to float), ptr %x36
  %x37 = alloca i64
  store i64 0, ptr %x37
  %x38 = alloca i64
  store i64 0, ptr %x38
  %x39 = alloca i64
  store i64 0, ptr %x39
  %x40 = alloca i32
  store i32 0, ptr %x40
  %x41 = alloca i64
  store i64 0, ptr %x41
  %x42 = alloca i64
  store i64 0, ptr %x42
  %x43 = alloca i64
  store i64 0, ptr %x43
  %x44 = alloca i64
  store i64 0, ptr %x44
  %x45 = alloca i64
  store i64 0, ptr %x45
  %x46 = alloca float
  store float bitcast (i32 0 to float), ptr %x46
  %x47 = alloca float
  store float bitcast (i32 0 to float), ptr %x47
  %x48 = alloca float
  store float bitcast (i32 0 to float), ptr %x48
  %x49 = alloca float
  store float bitcast (i32 0 to float), ptr %x49
  %x50 = alloca float
  store float bitcast (i32 0 to float), ptr %x50
  %x51 = alloca i64
  store i64 0, ptr %x51
  %x52 = alloca i64
  store i64 0, ptr %x52
  %x53 = alloca i64
  store i64 0, ptr %x53
  %x54 = alloca i32
  store i32 0, ptr %x54
  %x55 = alloca i64
  store i64 0, ptr %x55
  %x56 = alloca i64
  store i64 0, ptr %x56
  %x57 = alloca i64
  store i64 0, ptr %x57
  %x58 = alloca i64
  store i64 0, ptr %x58
  %x59 = alloca i64
  store i64 0, ptr %x59
  %x61 = alloca i64
  store i64 0, ptr %x61
  %x63 = alloca i64
  store i64 0, ptr %x63
  %x64 = alloca i64
  store i64 0, ptr %x64
  %x66 = alloca i64
  store i64 0, ptr %x66
  %x67 = alloca i64
  store i64 0, ptr %x67
  %x68 = alloca i64
  store i64 0, ptr %x68
  %x71 = alloca i32
  store i32 0, ptr %x71
  %x72 = alloca i32
  store i32 0, ptr %x72
  %x73 = alloca i1
  store i1 false, ptr %x73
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
  %t8 = getelementptr i8, ptr addrspace(1) %t7, i64 2168
  %t9 = load i32, ptr addrspace(1) %t8, align 4, !invariant.load !{}
  store i32 %t9, ptr %x2
  %t10 = load i64, ptr %x0
  %t11 = inttoptr i64 %t10 to ptr addrspace(1)
  %t12 = getelementptr i8, ptr addrspace(1) %t11, i64 2124
  %t13 = load i32, ptr addrspace(1) %t12, align 4, !invariant.load !{}
  store i32 %t13, ptr %x3
  %t14 = load i64, ptr %x0
  %t15 = inttoptr i64 %t14 to ptr addrspace(1)
  %t16 = getelementptr i8, ptr addrspace(1) %t15, i64 2116
  %t17 = load i32, ptr addrspace(1) %t16, align 4, !invariant.load !{}
  store i32 %t17, ptr %x4
  %t18 = load i64, ptr %x0
  %t19 = inttoptr i64 %t18 to ptr addrspace(1)
  %t20 = getelementptr i8, ptr addrspace(1) %t19, i64 2144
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
  %t43 = load i64, ptr %x0
  %t44 = inttoptr i64 %t43 to ptr addrspace(1)
  %t45 = getelementptr i8, ptr addrspace(1) %t44, i64 2136
  %t46 = load i64, ptr addrspace(1) %t45, align 8, !invariant.load !{}
  store i64 %t46, ptr %x19
  %t47 = load i32, ptr %x6
  %t48 = sext i32 %t47 to i64
  store i64 %t48, ptr %x20
  %t49 = load i64, ptr %x20
  %t50 = mul i64 %t49, 9172280020729593856
  store i64 %t50, ptr %x22
  %t51 = load i64, ptr %x19
  %t52 = load i64, ptr %x22
  %t53 = add i64 %t51, %t52
  store i64 %t53, ptr %x24
  br label %block1
block1:
  %t54 = load i1, ptr %x18
  br i1 %t54, label %block2, label %block3, !prof !{!"branch_weights", i32 100000, i32 1}
block2:
  %t55 = load i32, ptr %x9
  store i32 %t55, ptr %x25
  br label %block4
block3:
  ret void
block4:
  %t56 = load i64, ptr %x0
  %t57 = inttoptr i64 %t56 to ptr addrspace(1)
  %t58 = getelementptr i8, ptr addrspace(1) %t57, i64 2176
  %t59 = load i64, ptr addrspace(1) %t58, align 8, !invariant.load !{}
  store i64 %t59, ptr %x26
  %t60 = load i64, ptr %x0
  %t61 = inttoptr i64 %t60 to ptr addrspace(1)
  %t62 = getelementptr i8, ptr addrspace(1) %t61, i64 2048
  %t63 = load i64, ptr addrspace(1) %t62, align 8, !invariant.load !{}
  store i64 %t63, ptr %x27
  %t64 = load i64, ptr %x27
  %t65 = load i64, ptr %x26
  %t66 = add i64 %t64, %t65
  store i64 %t66, ptr %x28
  %t67 = load i64, ptr %x28
  %t68 = inttoptr i64 %t67 to ptr addrspace(1)
  %t69 = getelementptr i8, ptr addrspace(1) %t68, i64 12
  %t70 = load i32, ptr addrspace(1) %t69, align 4, !invariant.load !{}
  store i32 %t70, ptr %x29
  %t71 = load i32, ptr %x25
  %t72 = sext i32 %t71 to i64
  store i64 %t72, ptr %x30
  %t73 = load i32, ptr %x29
  %t74 = sext i32 %t73 to i64
  store i64 %t74, ptr %x31
  %t75 = load i64, ptr %x30
  %t76 = load i64, ptr %x31
  %t77 = sub i64 %t75, %t76
  store i64 %t77, ptr %x32
  %t78 = load i64, ptr %x0
  %t79 = inttoptr i64 %t78 to ptr addrspace(1)
  %t80 = getelementptr i8, ptr addrspace(1) %t79, i64 2048
  %t81 = load i64, ptr addrspace(1) %t80, align 8, !invariant.load !{}
  store i64 %t81, ptr %x33
  %t82 = load i64, ptr %x33
  %t83 = load i64, ptr %x26
  %t84 = add i64 %t82, %t83
  store i64 %t84, ptr %x34
  %t85 = load i64, ptr %x34
  %t86 = inttoptr i64 %t85 to ptr addrspace(1)
  %t87 = load i64, ptr %x32
  %t88 = getelementptr i32, ptr addrspace(1) %t86, i64 %t87
  %t89 = getelementptr i8, ptr addrspace(1) %t88, i64 16
  %t90 = load float, ptr addrspace(1) %t89, align 4
  store float %t90, ptr %x35
  %t91 = load float, ptr %x35
  store float %t91, ptr %x36
  %t92 = load i64, ptr %x0
  %t93 = inttoptr i64 %t92 to ptr addrspace(1)
  %t94 = getelementptr i8, ptr addrspace(1) %t93, i64 2184
  %t95 = load i64, ptr addrspace(1) %t94, align 8, !invariant.load !{}
  store i64 %t95, ptr %x37
  %t96 = load i64, ptr %x0
  %t97 = inttoptr i64 %t96 to ptr addrspace(1)
  %t98 = getelementptr i8, ptr addrspace(1) %t97, i64 2048
  %t99 = load i64, ptr addrspace(1) %t98, align 8, !invariant.load !{}
  store i64 %t99, ptr %x38
  %t100 = load i64, ptr %x38
  %t101 = load i64, ptr %x37
  %t102 = add i64 %t100, %t101
  store i64 %t102, ptr %x39
  %t103 = load i64, ptr %x39
  %t104 = inttoptr i64 %t103 to ptr addrspace(1)
  %t105 = getelementptr i8, ptr addrspace(1) %t104, i64 12
  %t106 = load i32, ptr addrspace(1) %t105, align 4, !invariant.load !{}
  store i32 %t106, ptr %x40
  %t107 = load i32, ptr %x25
  %t108 = sext i32 %t107 to i64
  store i64 %t108, ptr %x41
  %t109 = load i32, ptr %x40
  %t110 = sext i32 %t109 to i64
  store i64 %t110, ptr %x42
  %t111 = load i64, ptr %x41
  %t112 = load i64, ptr %x42
  %t113 = sub i64 %t111, %t112
  store i64 %t113, ptr %x43
  %t114 = load i64, ptr %x0
  %t115 = inttoptr i64 %t114 to ptr addrspace(1)
  %t116 = getelementptr i8, ptr addrspace(1) %t115, i64 2048
  %t117 = load i64, ptr addrspace(1) %t116, align 8, !invariant.load !{}
  store i64 %t117, ptr %x44
  %t118 = load i64, ptr %x44
  %t119 = load i64, ptr %x37
  %t120 = add i64 %t118, %t119
  store i64 %t120, ptr %x45
  %t121 = load i64, ptr %x45
  %t122 = inttoptr i64 %t121 to ptr addrspace(1)
  %t123 = load i64, ptr %x43
  %t124 = getelementptr i32, ptr addrspace(1) %t122, i64 %t123
  %t125 = getelementptr i8, ptr addrspace(1) %t124, i64 16
  %t126 = load float, ptr addrspace(1) %t125, align 4
  store float %t126, ptr %x46
  %t127 = load float, ptr %x46
  store float %t127, ptr %x47
  %t128 = load i64, ptr %x0
  %t129 = inttoptr i64 %t128 to ptr addrspace(1)
  %t130 = getelementptr i8, ptr addrspace(1) %t129, i64 2192
  %t131 = load float, ptr addrspace(1) %t130, align 4, !invariant.load !{}
  store float %t131, ptr %x48
  %t132 = load float, ptr %x36
  %t133 = load float, ptr %x48
  %t134 = fmul float %t132, %t133
  store float %t134, ptr %x49
  %t135 = load float, ptr %x49
  %t136 = load float, ptr %x47
  %t137 = fadd float %t135, %t136
  store float %t137, ptr %x50
  %t138 = load i64, ptr %x0
  %t139 = inttoptr i64 %t138 to ptr addrspace(1)
  %t140 = getelementptr i8, ptr addrspace(1) %t139, i64 2184
  %t141 = load i64, ptr addrspace(1) %t140, align 8, !invariant.load !{}
  store i64 %t141, ptr %x51
  %t142 = load i64, ptr %x0
  %t143 = inttoptr i64 %t142 to ptr addrspace(1)
  %t144 = getelementptr i8, ptr addrspace(1) %t143, i64 2048
  %t145 = load i64, ptr addrspace(1) %t144, align 8, !invariant.load !{}
  store i64 %t145, ptr %x52
  %t146 = load i64, ptr %x52
  %t147 = load i64, ptr %x51
  %t148 = add i64 %t146, %t147
  store i64 %t148, ptr %x53
  %t149 = load i64, ptr %x53
  %t150 = inttoptr i64 %t149 to ptr addrspace(1)
  %t151 = getelementptr i8, ptr addrspace(1) %t150, i64 12
  %t152 = load i32, ptr addrspace(1) %t151, align 4, !invariant.load !{}
  store i32 %t152, ptr %x54
  %t153 = load i32, ptr %x25
  %t154 = sext i32 %t153 to i64
  store i64 %t154, ptr %x55
  %t155 = load i32, ptr %x54
  %t156 = sext i32 %t155 to i64
  store i64 %t156, ptr %x56
  %t157 = load i64, ptr %x55
  %t158 = load i64, ptr %x56
  %t159 = sub i64 %t157, %t158
  store i64 %t159, ptr %x57
  %t160 = load i64, ptr %x0
  %t161 = inttoptr i64 %t160 to ptr addrspace(1)
  %t162 = getelementptr i8, ptr addrspace(1) %t161, i64 2048
  %t163 = load i64, ptr addrspace(1) %t162, align 8, !invariant.load !{}
  store i64 %t163, ptr %x58
  %t164 = load i64, ptr %x58
  %t165 = load i64, ptr %x51
  %t166 = add i64 %t164, %t165
  store i64 %t166, ptr %x59
  %t167 = load i64, ptr %x59
  %t168 = inttoptr i64 %t167 to ptr addrspace(1)
  %t169 = load i64, ptr %x57
  %t170 = getelementptr i32, ptr addrspace(1) %t168, i64 %t169
  %t171 = getelementptr i8, ptr addrspace(1) %t170, i64 16
  %t172 = load float, ptr %x50
  store float %t172, ptr addrspace(1) %t171, align 4
  %t173 = load i64, ptr %x51
  %t174 = add i64 %t173, 16
  store i64 %t174, ptr %x61
  %t175 = load i64, ptr %x57
  %t176 = mul i64 %t175, 4
  store i64 %t176, ptr %x63
  %t177 = load i64, ptr %x61
  %t178 = load i64, ptr %x63
  %t179 = add i64 %t177, %t178
  store i64 %t179, ptr %x64
  %t180 = load i64, ptr %x64
  %t181 = and i64 2, 63
  %t182 = lshr i64 %t180, %t181
  store i64 %t182, ptr %x66
  %t183 = load i64, ptr %x0
  %t184 = inttoptr i64 %t183 to ptr addrspace(1)
  %t185 = getelementptr i8, ptr addrspace(1) %t184, i64 2056
  %t186 = load i64, ptr addrspace(1) %t185, align 8, !invariant.load !{}
  store i64 %t186, ptr %x67
  %t187 = load i64, ptr %x67
  %t188 = load i64, ptr %x66
  %t189 = add i64 %t187, %t188
  store i64 %t189, ptr %x68
  %t190 = load i64, ptr %x68
  %t191 = inttoptr i64 %t190 to ptr addrspace(1)
  %t192 = getelementptr i8, ptr addrspace(1) %t191, i64 0
  %t193 = trunc i32 -1 to i8
  store i8 %t193, ptr addrspace(1) %t192, align 1
  br label %block5
block5:
  %t194 = load i32, ptr %x25
  %t195 = add i32 %t194, 1
  store i32 %t195, ptr %x71
  %t196 = load i64, ptr %x0
  %t197 = inttoptr i64 %t196 to ptr addrspace(1)
  %t198 = getelementptr i8, ptr addrspace(1) %t197, i64 2168
  %t199 = load i32, ptr addrspace(1) %t198, align 4, !invariant.load !{}
  store i32 %t199, ptr %x72
  %t200 = load i32, ptr %x71
  %t201 = load i32, ptr %x72
  %t202 = icmp slt i32 %t200, %t201
  store i1 %t202, ptr %x73
  ret void
block6:
  ret void
block7:
  ret void
}
