declare <4 x i64> @llvm.masked.load.v4i64.p0(ptr, <4 x i1>, <4 x i64>)
declare i1 @llvm.vector.reduce.and.v4i1(<4 x i1>)
declare i32 @llvm.vector.reduce.add.v4i32(<4 x i32>)
declare i64 @llvm.smax.i64(i64, i64)
declare i64 @llvm.smin.i64(i64, i64)
define void @kernel(ptr %context) nounwind noredzone null_pointer_is_valid alignstack(64) "prefer-vector-width"="512" "min-legal-vector-width"="512" "probe-stack"="inline-asm" {
entry:
  %x2 = alloca <4 x i32>
  store <4 x i32> splat (i32 0), ptr %x2
  %x3 = alloca i1
  store i1 false, ptr %x3
  %x8 = alloca i32
  store i32 0, ptr %x8
  %x9 = alloca <4 x i64>
  store <4 x i64> splat (i64 0), ptr %x9
  %x10 = alloca <4 x i64>
  store <4 x i64> splat (i64 0), ptr %x10
  %x11 = alloca <4 x i1>
  store <4 x i1> splat (i1 false), ptr %x11
  %x13 = alloca i64
  store i64 0, ptr %x13
  %x14 = alloca i64
  store i64 0, ptr %x14
  %x20 = alloca i32
  store i32 0, ptr %x20
  %x22 = alloca <4 x i1>
  store <4 x i1> splat (i1 false), ptr %x22
  %x30 = alloca i64
  store i64 0, ptr %x30
  %t1 = getelementptr i8, ptr %context, i64 3080
  %t2 = load ptr, ptr %t1, align 1
  %t3 = getelementptr i8, ptr %context, i64 3128
  %t4 = load i64, ptr %t3, align 1
  %scratch = add i64 %t4, 0
  %t5 = getelementptr i8, ptr %context, i64 3168
  %t6 = load i64, ptr %t5, align 1
  %zero = add i64 %t6, 0
  %poll = getelementptr i8, ptr %t2, i64 0
  br label %block0
block0:
  store i32 0, ptr %x8
  store <4 x i1> splat (i1 false), ptr %x22
  store i64 0, ptr %x30
  %t7 = insertelement <4 x i32> poison, i32 0, i32 0
  %t8 = shufflevector <4 x i32> %t7, <4 x i32> poison, <4 x i32> splat (i32 0)
  store <4 x i32> %t8, ptr %x2
  %t9 = insertelement <4 x i32> poison, i32 0, i32 0
  %t10 = shufflevector <4 x i32> %t9, <4 x i32> poison, <4 x i32> splat (i32 0)
  %t11 = getelementptr i8, ptr %context, i64 3072
  %t12 = load ptr, ptr %t11, align 1
  %t13 = getelementptr i8, ptr %t12, i64 8
  %t14 = load i64, ptr %t13, align 1
  store i64 %t14, ptr %x13
  %t15 = getelementptr i8, ptr %context, i64 3072
  %t16 = load ptr, ptr %t15, align 1
  %t17 = getelementptr i8, ptr %t16, i64 16
  %t18 = load i64, ptr %t17, align 1
  store i64 %t18, ptr %x14
  %t19 = getelementptr i8, ptr %context, i64 3072
  %t20 = load ptr, ptr %t19, align 1
  %t21 = getelementptr i8, ptr %t20, i64 0
  %t22 = load i32, ptr %t21, align 1
  store i32 %t22, ptr %x20
  %t23 = insertelement <4 x i1> poison, i1 true, i32 0
  %t24 = shufflevector <4 x i1> %t23, <4 x i1> poison, <4 x i32> splat (i32 0)
  store <4 x i1> %t24, ptr %x22
  br label %block1
block1:
  store i32 0, ptr %x8
  %t25 = sext i32 0 to i64
  %t26 = load i32, ptr %x20
  %t27 = sext i32 %t26 to i64
  %t28 = sub i64 %t27, %t25
  %t29 = add i64 %t28, 0
  %t30 = call i64 @llvm.smax.i64(i64 %t29, i64 1)
  store i64 %t30, ptr %x30
  %t31 = load <4 x i1>, ptr %x22
  br label %block2
block2:
  store <4 x i64> splat (i64 0), ptr %x9
  store <4 x i64> splat (i64 0), ptr %x10
  store <4 x i1> splat (i1 false), ptr %x11
  store i1 false, ptr %x3
  %t32 = load i64, ptr %x30
  %t33 = call i64 @llvm.smin.i64(i64 %t32, i64 4)
  %t34 = trunc i64 %t33 to i32
  %t35 = insertelement <4 x i32> poison, i32 0, i32 0
  %t36 = shufflevector <4 x i32> %t35, <4 x i32> poison, <4 x i32> splat (i32 0)
  %t37 = add <4 x i32> %t36, <i32 0, i32 1, i32 2, i32 3>
  %t38 = insertelement <4 x i32> poison, i32 %t34, i32 0
  %t39 = shufflevector <4 x i32> %t38, <4 x i32> poison, <4 x i32> splat (i32 0)
  %t40 = icmp slt <4 x i32> %t37, %t39
  %t41 = load i32, ptr %x8
  %t42 = load i64, ptr %x13
  %t43 = inttoptr i64 %t42 to ptr
  %t44 = getelementptr i8, ptr %t43, i64 16
  %t45 = getelementptr i64, ptr %t44, i32 %t41
  %t46 = call i1 @llvm.vector.reduce.and.v4i1(<4 x i1> %t40)
  br i1 %t46, label %t47, label %t48, !prof !{!"branch_weights", i32 100000, i32 1}
t47:
  %t50 = load <4 x i64>, ptr %t45, align 1
  br label %t51
t51:
  br label %t49
t48:
  %t52 = call <4 x i64> @llvm.masked.load.v4i64.p0(ptr %t45, <4 x i1> %t40, <4 x i64> splat (i64 0))
  br label %t53
t53:
  br label %t49
t49:
  %t54 = phi <4 x i64> [%t50, %t51], [%t52, %t53]
  %t55 = getelementptr i8, ptr %context, i64 3136
  %t56 = load i64, ptr %t55, align 1
  %t57 = insertelement <4 x i64> poison, i64 %t56, i32 0
  %t58 = shufflevector <4 x i64> %t57, <4 x i64> poison, <4 x i32> splat (i32 0)
  %t59 = getelementptr i8, ptr %context, i64 3144
  %t60 = load i64, ptr %t59, align 1
  %t61 = insertelement <4 x i64> poison, i64 %t60, i32 0
  %t62 = shufflevector <4 x i64> %t61, <4 x i64> poison, <4 x i32> splat (i32 0)
  %t63 = and <4 x i64> %t54, %t58
  %t64 = lshr <4 x i64> %t54, %t62
  %t65 = icmp ne <4 x i64> %t63, splat (i64 0)
  store <4 x i64> %t64, ptr %x9
  %t66 = bitcast <4 x i1> %t65 to i4
  %t67 = zext i4 %t66 to i64
  %t68 = icmp ne i64 %t67, 0
  br i1 %t68, label %t69, label %t70, !prof !{!"branch_weights", i32 1, i32 100000}
t69:
  %t71 = insertelement <4 x i32> poison, i32 %t41, i32 0
  %t72 = shufflevector <4 x i32> %t71, <4 x i32> poison, <4 x i32> splat (i32 0)
  %t73 = sext <4 x i32> %t72 to <4 x i64>
  %t74 = add <4 x i64> %t73, <i64 0, i64 1, i64 2, i64 3>
  %t75 = mul <4 x i64> %t74, splat (i64 8)
  %t76 = add <4 x i64> splat (i64 16), %t75
  %t77 = insertelement <4 x i64> poison, i64 %t42, i32 0
  %t78 = shufflevector <4 x i64> %t77, <4 x i64> poison, <4 x i32> splat (i32 0)
  %t79 = getelementptr i8, ptr %context, i64 0
  store <4 x i64> %t78, ptr %t79, align 1
  %t80 = getelementptr i8, ptr %context, i64 512
  store <4 x i64> %t76, ptr %t80, align 1
  %t81 = bitcast <4 x i1> %t40 to i4
  %t82 = zext i4 %t81 to i64
  %t83 = getelementptr i8, ptr %context, i64 3192
  store i64 %t82, ptr %t83, align 1
  %t84 = getelementptr i8, ptr %context, i64 3184
  store i64 1, ptr %t84, align 1
  %t85 = getelementptr i8, ptr %context, i64 3104
  %t86 = load ptr, ptr %t85, align 1
  %t87 = getelementptr i8, ptr %t86, i64 8
  store i64 %t42, ptr %t87, align 1
  %t88 = load i64, ptr %x14
  %t89 = getelementptr i8, ptr %t86, i64 16
  store i64 %t88, ptr %t89, align 1
  %t90 = getelementptr i8, ptr %context, i64 3176
  store i64 3, ptr %t90, align 1
  call void asm sideeffect "ldr x30, [x0, #3088]\0Ablr x30", "{x0},~{lr},~{cc},~{memory}"(ptr %context)
  %t91 = load i64, ptr %t87, align 1
  store i64 %t91, ptr %x13
  %t92 = load i64, ptr %t89, align 1
  store i64 %t92, ptr %x14
  %t93 = getelementptr i8, ptr %context, i64 0
  %t94 = call <4 x i64> @llvm.masked.load.v4i64.p0(ptr %t93, <4 x i1> %t40, <4 x i64> splat (i64 0))
  store <4 x i64> %t94, ptr %x9
  br label %t70
t70:
  %t95 = load i64, ptr %x14
  %t96 = insertelement <4 x i64> poison, i64 %t95, i32 0
  %t97 = shufflevector <4 x i64> %t96, <4 x i64> poison, <4 x i32> splat (i32 0)
  %t98 = insertelement <4 x i32> poison, i32 77, i32 0
  %t99 = shufflevector <4 x i32> %t98, <4 x i32> poison, <4 x i32> splat (i32 0)
  %t100 = insertelement <4 x i32> poison, i32 -1, i32 0
  %t101 = shufflevector <4 x i32> %t100, <4 x i32> poison, <4 x i32> splat (i32 0)
  %t102 = zext <4 x i32> %t99 to <4 x i64>
  %t103 = zext <4 x i32> %t101 to <4 x i64>
  %t104 = getelementptr i8, ptr %context, i64 0
  store <4 x i64> %t97, ptr %t104, align 1
  %t105 = getelementptr i8, ptr %context, i64 512
  store <4 x i64> %t102, ptr %t105, align 1
  %t106 = getelementptr i8, ptr %context, i64 1024
  store <4 x i64> %t103, ptr %t106, align 1
  %t107 = bitcast <4 x i1> %t40 to i4
  %t108 = zext i4 %t107 to i64
  %t109 = getelementptr i8, ptr %context, i64 3192
  store i64 %t108, ptr %t109, align 1
  %t110 = getelementptr i8, ptr %context, i64 3184
  store i64 3, ptr %t110, align 1
  %t111 = getelementptr i8, ptr %context, i64 3104
  %t112 = load ptr, ptr %t111, align 1
  %t113 = load <4 x i64>, ptr %x9
  %t114 = getelementptr i8, ptr %t112, i64 8
  store <4 x i64> %t113, ptr %t114, align 1
  %t115 = load i64, ptr %x13
  %t116 = getelementptr i8, ptr %t112, i64 40
  store i64 %t115, ptr %t116, align 1
  %t117 = getelementptr i8, ptr %t112, i64 48
  store i64 %t95, ptr %t117, align 1
  %t118 = getelementptr i8, ptr %context, i64 3176
  store i64 2, ptr %t118, align 1
  call void asm sideeffect "ldr x30, [x0, #3088]\0Ablr x30", "{x0},~{lr},~{cc},~{memory}"(ptr %context)
  %t119 = load <4 x i64>, ptr %t114, align 1
  store <4 x i64> %t119, ptr %x9
  %t120 = load i64, ptr %t116, align 1
  store i64 %t120, ptr %x13
  %t121 = load i64, ptr %t117, align 1
  store i64 %t121, ptr %x14
  %t122 = getelementptr i8, ptr %context, i64 0
  %t123 = call <4 x i64> @llvm.masked.load.v4i64.p0(ptr %t122, <4 x i1> %t40, <4 x i64> splat (i64 0))
  store <4 x i64> %t123, ptr %x10
  %t124 = insertelement <4 x i64> poison, i64 16, i32 0
  %t125 = shufflevector <4 x i64> %t124, <4 x i64> poison, <4 x i32> splat (i32 0)
  %t126 = getelementptr i8, ptr %context, i64 0
  store <4 x i64> %t123, ptr %t126, align 1
  %t127 = getelementptr i8, ptr %context, i64 512
  store <4 x i64> %t125, ptr %t127, align 1
  %t128 = getelementptr i8, ptr %context, i64 1024
  store <4 x i64> %t119, ptr %t128, align 1
  %t129 = bitcast <4 x i1> %t40 to i4
  %t130 = zext i4 %t129 to i64
  %t131 = getelementptr i8, ptr %context, i64 3192
  store i64 %t130, ptr %t131, align 1
  %t132 = getelementptr i8, ptr %context, i64 3184
  store i64 2, ptr %t132, align 1
  %t133 = getelementptr i8, ptr %context, i64 3104
  %t134 = load ptr, ptr %t133, align 1
  %t135 = getelementptr i8, ptr %t134, i64 8
  store <4 x i64> %t123, ptr %t135, align 1
  %t136 = getelementptr i8, ptr %t134, i64 40
  store i64 %t120, ptr %t136, align 1
  %t137 = getelementptr i8, ptr %t134, i64 48
  store i64 %t121, ptr %t137, align 1
  %t138 = getelementptr i8, ptr %context, i64 3176
  store i64 1, ptr %t138, align 1
  call void asm sideeffect "ldr x30, [x0, #3088]\0Ablr x30", "{x0},~{lr},~{cc},~{memory}"(ptr %context)
  %t139 = load <4 x i64>, ptr %t135, align 1
  store <4 x i64> %t139, ptr %x10
  %t140 = load i64, ptr %t136, align 1
  store i64 %t140, ptr %x13
  %t141 = load i64, ptr %t137, align 1
  store i64 %t141, ptr %x14
  %t142 = getelementptr i8, ptr %context, i64 0
  %t143 = call <4 x i64> @llvm.masked.load.v4i64.p0(ptr %t142, <4 x i1> %t40, <4 x i64> splat (i64 0))
  %t144 = trunc <4 x i64> %t143 to <4 x i1>
  store <4 x i1> %t144, ptr %x11
  %t145 = or <4 x i1> splat (i1 false), %t40
  br label %block3
block3:
  %t146 = load i32, ptr %x8
  %t147 = add i32 %t146, 1
  %t148 = insertelement <4 x i32> poison, i32 %t147, i32 0
  %t149 = shufflevector <4 x i32> %t148, <4 x i32> poison, <4 x i32> splat (i32 0)
  %t150 = add <4 x i32> %t149, <i32 0, i32 1, i32 2, i32 3>
  %t151 = load i32, ptr %x20
  %t152 = insertelement <4 x i32> poison, i32 %t151, i32 0
  %t153 = shufflevector <4 x i32> %t152, <4 x i32> poison, <4 x i32> splat (i32 0)
  %t154 = icmp slt <4 x i32> %t150, %t153
  br label %block4
block4:
  %t155 = load i1, ptr %x3
  br i1 %t155, label %block5, label %block6, !prof !{!"branch_weights", i32 1, i32 100000}
block5:
  %t156 = load <4 x i32>, ptr %x2
  %t157 = call i32 @llvm.vector.reduce.add.v4i32(<4 x i32> %t156)
  %t158 = load i32, ptr %x8
  %t159 = sext i32 %t158 to i64
  %t160 = getelementptr i8, ptr %context, i64 3208
  store i64 %t159, ptr %t160, align 1
  %t161 = sext i32 %t157 to i64
  %t162 = getelementptr i8, ptr %context, i64 3216
  store i64 %t161, ptr %t162, align 1
  ret void
block6:
  %t163 = load i64, ptr %x30
  %t164 = icmp slt i64 4, %t163
  br i1 %t164, label %block7, label %block8
block7:
  %t165 = load i64, ptr %x30
  %t166 = sub i64 %t165, 4
  store i64 %t166, ptr %x30
  %t167 = trunc i64 4 to i32
  %t168 = load i32, ptr %x8
  %t169 = add i32 %t168, %t167
  store i32 %t169, ptr %x8
  %t170 = load volatile i8, ptr %poll
  %t171 = and i8 %t170, 1
  %t172 = icmp ne i8 %t171, 0
  br i1 %t172, label %t173, label %t174, !prof !{!"branch_weights", i32 1, i32 100000}
t173:
  %t175 = getelementptr i8, ptr %context, i64 3104
  %t176 = load ptr, ptr %t175, align 1
  %t177 = load i64, ptr %x13
  %t178 = getelementptr i8, ptr %t176, i64 8
  store i64 %t177, ptr %t178, align 1
  %t179 = load i64, ptr %x14
  %t180 = getelementptr i8, ptr %t176, i64 16
  store i64 %t179, ptr %t180, align 1
  %t181 = getelementptr i8, ptr %context, i64 3176
  store i64 4, ptr %t181, align 1
  call void asm sideeffect "ldr x30, [x0, #3088]\0Ablr x30", "{x0},~{lr},~{cc},~{memory}"(ptr %context)
  %t182 = load i64, ptr %t178, align 1
  store i64 %t182, ptr %x13
  %t183 = load i64, ptr %t180, align 1
  store i64 %t183, ptr %x14
  br label %t174
t174:
  br label %block2
block8:
  %t184 = load <4 x i32>, ptr %x2
  %t185 = call i32 @llvm.vector.reduce.add.v4i32(<4 x i32> %t184)
  %t186 = load i32, ptr %x8
  %t187 = sext i32 %t186 to i64
  %t188 = getelementptr i8, ptr %context, i64 3208
  store i64 %t187, ptr %t188, align 1
  %t189 = sext i32 %t185 to i64
  %t190 = getelementptr i8, ptr %context, i64 3216
  store i64 %t189, ptr %t190, align 1
  ret void
}
