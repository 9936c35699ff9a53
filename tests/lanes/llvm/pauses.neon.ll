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
  %t53 = freeze <4 x i64> %t52
  br label %t54
t54:
  br label %t49
t49:
  %t55 = phi <4 x i64> [%t50, %t51], [%t53, %t54]
  %t56 = getelementptr i8, ptr %context, i64 3136
  %t57 = load i64, ptr %t56, align 1
  %t58 = insertelement <4 x i64> poison, i64 %t57, i32 0
  %t59 = shufflevector <4 x i64> %t58, <4 x i64> poison, <4 x i32> splat (i32 0)
  %t60 = getelementptr i8, ptr %context, i64 3144
  %t61 = load i64, ptr %t60, align 1
  %t62 = insertelement <4 x i64> poison, i64 %t61, i32 0
  %t63 = shufflevector <4 x i64> %t62, <4 x i64> poison, <4 x i32> splat (i32 0)
  %t64 = and <4 x i64> %t55, %t59
  %t65 = lshr <4 x i64> %t55, %t63
  %t66 = icmp ne <4 x i64> %t64, splat (i64 0)
  store <4 x i64> %t65, ptr %x9
  %t67 = bitcast <4 x i1> %t66 to i4
  %t68 = zext i4 %t67 to i64
  %t69 = icmp ne i64 %t68, 0
  br i1 %t69, label %t70, label %t71, !prof !{!"branch_weights", i32 1, i32 100000}
t70:
  %t72 = insertelement <4 x i32> poison, i32 %t41, i32 0
  %t73 = shufflevector <4 x i32> %t72, <4 x i32> poison, <4 x i32> splat (i32 0)
  %t74 = sext <4 x i32> %t73 to <4 x i64>
  %t75 = add <4 x i64> %t74, <i64 0, i64 1, i64 2, i64 3>
  %t76 = mul <4 x i64> %t75, splat (i64 8)
  %t77 = add <4 x i64> splat (i64 16), %t76
  %t78 = insertelement <4 x i64> poison, i64 %t42, i32 0
  %t79 = shufflevector <4 x i64> %t78, <4 x i64> poison, <4 x i32> splat (i32 0)
  %t80 = getelementptr i8, ptr %context, i64 0
  store <4 x i64> %t79, ptr %t80, align 1
  %t81 = getelementptr i8, ptr %context, i64 512
  store <4 x i64> %t77, ptr %t81, align 1
  %t82 = bitcast <4 x i1> %t40 to i4
  %t83 = zext i4 %t82 to i64
  %t84 = getelementptr i8, ptr %context, i64 3192
  store i64 %t83, ptr %t84, align 1
  %t85 = getelementptr i8, ptr %context, i64 3184
  store i64 1, ptr %t85, align 1
  %t86 = getelementptr i8, ptr %context, i64 3104
  %t87 = load ptr, ptr %t86, align 1
  %t88 = getelementptr i8, ptr %t87, i64 8
  store i64 %t42, ptr %t88, align 1
  %t89 = load i64, ptr %x14
  %t90 = getelementptr i8, ptr %t87, i64 16
  store i64 %t89, ptr %t90, align 1
  %t91 = getelementptr i8, ptr %context, i64 3176
  store i64 3, ptr %t91, align 1
  call void asm sideeffect "ldr x30, [x0, #3088]\0Ablr x30", "{x0},~{lr},~{cc},~{memory}"(ptr %context)
  %t92 = load i64, ptr %t88, align 1
  store i64 %t92, ptr %x13
  %t93 = load i64, ptr %t90, align 1
  store i64 %t93, ptr %x14
  %t94 = getelementptr i8, ptr %context, i64 0
  %t95 = call <4 x i64> @llvm.masked.load.v4i64.p0(ptr %t94, <4 x i1> %t40, <4 x i64> splat (i64 0))
  %t96 = freeze <4 x i64> %t95
  store <4 x i64> %t96, ptr %x9
  br label %t71
t71:
  %t97 = load i64, ptr %x14
  %t98 = insertelement <4 x i64> poison, i64 %t97, i32 0
  %t99 = shufflevector <4 x i64> %t98, <4 x i64> poison, <4 x i32> splat (i32 0)
  %t100 = insertelement <4 x i32> poison, i32 77, i32 0
  %t101 = shufflevector <4 x i32> %t100, <4 x i32> poison, <4 x i32> splat (i32 0)
  %t102 = insertelement <4 x i32> poison, i32 -1, i32 0
  %t103 = shufflevector <4 x i32> %t102, <4 x i32> poison, <4 x i32> splat (i32 0)
  %t104 = zext <4 x i32> %t101 to <4 x i64>
  %t105 = zext <4 x i32> %t103 to <4 x i64>
  %t106 = getelementptr i8, ptr %context, i64 0
  store <4 x i64> %t99, ptr %t106, align 1
  %t107 = getelementptr i8, ptr %context, i64 512
  store <4 x i64> %t104, ptr %t107, align 1
  %t108 = getelementptr i8, ptr %context, i64 1024
  store <4 x i64> %t105, ptr %t108, align 1
  %t109 = bitcast <4 x i1> %t40 to i4
  %t110 = zext i4 %t109 to i64
  %t111 = getelementptr i8, ptr %context, i64 3192
  store i64 %t110, ptr %t111, align 1
  %t112 = getelementptr i8, ptr %context, i64 3184
  store i64 3, ptr %t112, align 1
  %t113 = getelementptr i8, ptr %context, i64 3104
  %t114 = load ptr, ptr %t113, align 1
  %t115 = load <4 x i64>, ptr %x9
  %t116 = getelementptr i8, ptr %t114, i64 8
  store <4 x i64> %t115, ptr %t116, align 1
  %t117 = load i64, ptr %x13
  %t118 = getelementptr i8, ptr %t114, i64 40
  store i64 %t117, ptr %t118, align 1
  %t119 = getelementptr i8, ptr %t114, i64 48
  store i64 %t97, ptr %t119, align 1
  %t120 = getelementptr i8, ptr %context, i64 3176
  store i64 2, ptr %t120, align 1
  call void asm sideeffect "ldr x30, [x0, #3088]\0Ablr x30", "{x0},~{lr},~{cc},~{memory}"(ptr %context)
  %t121 = load <4 x i64>, ptr %t116, align 1
  store <4 x i64> %t121, ptr %x9
  %t122 = load i64, ptr %t118, align 1
  store i64 %t122, ptr %x13
  %t123 = load i64, ptr %t119, align 1
  store i64 %t123, ptr %x14
  %t124 = getelementptr i8, ptr %context, i64 0
  %t125 = call <4 x i64> @llvm.masked.load.v4i64.p0(ptr %t124, <4 x i1> %t40, <4 x i64> splat (i64 0))
  %t126 = freeze <4 x i64> %t125
  store <4 x i64> %t126, ptr %x10
  %t127 = insertelement <4 x i64> poison, i64 16, i32 0
  %t128 = shufflevector <4 x i64> %t127, <4 x i64> poison, <4 x i32> splat (i32 0)
  %t129 = getelementptr i8, ptr %context, i64 0
  store <4 x i64> %t126, ptr %t129, align 1
  %t130 = getelementptr i8, ptr %context, i64 512
  store <4 x i64> %t128, ptr %t130, align 1
  %t131 = getelementptr i8, ptr %context, i64 1024
  store <4 x i64> %t121, ptr %t131, align 1
  %t132 = bitcast <4 x i1> %t40 to i4
  %t133 = zext i4 %t132 to i64
  %t134 = getelementptr i8, ptr %context, i64 3192
  store i64 %t133, ptr %t134, align 1
  %t135 = getelementptr i8, ptr %context, i64 3184
  store i64 2, ptr %t135, align 1
  %t136 = getelementptr i8, ptr %context, i64 3104
  %t137 = load ptr, ptr %t136, align 1
  %t138 = getelementptr i8, ptr %t137, i64 8
  store <4 x i64> %t126, ptr %t138, align 1
  %t139 = getelementptr i8, ptr %t137, i64 40
  store i64 %t122, ptr %t139, align 1
  %t140 = getelementptr i8, ptr %t137, i64 48
  store i64 %t123, ptr %t140, align 1
  %t141 = getelementptr i8, ptr %context, i64 3176
  store i64 1, ptr %t141, align 1
  call void asm sideeffect "ldr x30, [x0, #3088]\0Ablr x30", "{x0},~{lr},~{cc},~{memory}"(ptr %context)
  %t142 = load <4 x i64>, ptr %t138, align 1
  store <4 x i64> %t142, ptr %x10
  %t143 = load i64, ptr %t139, align 1
  store i64 %t143, ptr %x13
  %t144 = load i64, ptr %t140, align 1
  store i64 %t144, ptr %x14
  %t145 = getelementptr i8, ptr %context, i64 0
  %t146 = call <4 x i64> @llvm.masked.load.v4i64.p0(ptr %t145, <4 x i1> %t40, <4 x i64> splat (i64 0))
  %t147 = freeze <4 x i64> %t146
  %t148 = trunc <4 x i64> %t147 to <4 x i1>
  store <4 x i1> %t148, ptr %x11
  %t149 = or <4 x i1> splat (i1 false), %t40
  br label %block3
block3:
  %t150 = load i32, ptr %x8
  %t151 = add i32 %t150, 1
  %t152 = insertelement <4 x i32> poison, i32 %t151, i32 0
  %t153 = shufflevector <4 x i32> %t152, <4 x i32> poison, <4 x i32> splat (i32 0)
  %t154 = add <4 x i32> %t153, <i32 0, i32 1, i32 2, i32 3>
  %t155 = load i32, ptr %x20
  %t156 = insertelement <4 x i32> poison, i32 %t155, i32 0
  %t157 = shufflevector <4 x i32> %t156, <4 x i32> poison, <4 x i32> splat (i32 0)
  %t158 = icmp slt <4 x i32> %t154, %t157
  br label %block4
block4:
  %t159 = load i1, ptr %x3
  br i1 %t159, label %block5, label %block6, !prof !{!"branch_weights", i32 1, i32 100000}
block5:
  %t160 = load <4 x i32>, ptr %x2
  %t161 = call i32 @llvm.vector.reduce.add.v4i32(<4 x i32> %t160)
  %t162 = load i32, ptr %x8
  %t163 = sext i32 %t162 to i64
  %t164 = getelementptr i8, ptr %context, i64 3208
  store i64 %t163, ptr %t164, align 1
  %t165 = sext i32 %t161 to i64
  %t166 = getelementptr i8, ptr %context, i64 3216
  store i64 %t165, ptr %t166, align 1
  ret void
block6:
  %t167 = load i64, ptr %x30
  %t168 = icmp slt i64 4, %t167
  br i1 %t168, label %block7, label %block8
block7:
  %t169 = load i64, ptr %x30
  %t170 = sub i64 %t169, 4
  store i64 %t170, ptr %x30
  %t171 = trunc i64 4 to i32
  %t172 = load i32, ptr %x8
  %t173 = add i32 %t172, %t171
  store i32 %t173, ptr %x8
  %t174 = load volatile i8, ptr %poll
  %t175 = and i8 %t174, 1
  %t176 = icmp ne i8 %t175, 0
  br i1 %t176, label %t177, label %t178, !prof !{!"branch_weights", i32 1, i32 100000}
t177:
  %t179 = getelementptr i8, ptr %context, i64 3104
  %t180 = load ptr, ptr %t179, align 1
  %t181 = load i64, ptr %x13
  %t182 = getelementptr i8, ptr %t180, i64 8
  store i64 %t181, ptr %t182, align 1
  %t183 = load i64, ptr %x14
  %t184 = getelementptr i8, ptr %t180, i64 16
  store i64 %t183, ptr %t184, align 1
  %t185 = getelementptr i8, ptr %context, i64 3176
  store i64 4, ptr %t185, align 1
  call void asm sideeffect "ldr x30, [x0, #3088]\0Ablr x30", "{x0},~{lr},~{cc},~{memory}"(ptr %context)
  %t186 = load i64, ptr %t182, align 1
  store i64 %t186, ptr %x13
  %t187 = load i64, ptr %t184, align 1
  store i64 %t187, ptr %x14
  br label %t178
t178:
  br label %block2
block8:
  %t188 = load <4 x i32>, ptr %x2
  %t189 = call i32 @llvm.vector.reduce.add.v4i32(<4 x i32> %t188)
  %t190 = load i32, ptr %x8
  %t191 = sext i32 %t190 to i64
  %t192 = getelementptr i8, ptr %context, i64 3208
  store i64 %t191, ptr %t192, align 1
  %t193 = sext i32 %t189 to i64
  %t194 = getelementptr i8, ptr %context, i64 3216
  store i64 %t193, ptr %t194, align 1
  ret void
}
