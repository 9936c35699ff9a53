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
  %t46 = ptrtoint ptr %t45 to i64
  %t47 = and i64 %t46, 4095
  %t48 = icmp ule i64 %t47, 4064
  %t49 = bitcast <4 x i1> %t40 to i4
  %t50 = zext i4 %t49 to i64
  %t51 = icmp ne i64 %t50, 0
  %t52 = call i1 @llvm.vector.reduce.and.v4i1(<4 x i1> %t40)
  %t53 = and i1 %t48, %t51
  %t54 = or i1 %t52, %t53
  br i1 %t54, label %t55, label %t56, !prof !{!"branch_weights", i32 100000, i32 1}
t55:
  %t58 = load <4 x i64>, ptr %t45, align 1
  %t59 = select <4 x i1> %t40, <4 x i64> %t58, <4 x i64> splat (i64 0)
  br label %t60
t60:
  br label %t57
t56:
  %t61 = call <4 x i64> @llvm.masked.load.v4i64.p0(ptr %t45, <4 x i1> %t40, <4 x i64> splat (i64 0))
  %t62 = freeze <4 x i64> %t61
  br label %t63
t63:
  br label %t57
t57:
  %t64 = phi <4 x i64> [%t59, %t60], [%t62, %t63]
  %t65 = getelementptr i8, ptr %context, i64 3136
  %t66 = load i64, ptr %t65, align 1
  %t67 = insertelement <4 x i64> poison, i64 %t66, i32 0
  %t68 = shufflevector <4 x i64> %t67, <4 x i64> poison, <4 x i32> splat (i32 0)
  %t69 = getelementptr i8, ptr %context, i64 3144
  %t70 = load i64, ptr %t69, align 1
  %t71 = insertelement <4 x i64> poison, i64 %t70, i32 0
  %t72 = shufflevector <4 x i64> %t71, <4 x i64> poison, <4 x i32> splat (i32 0)
  %t73 = and <4 x i64> %t64, %t68
  %t74 = lshr <4 x i64> %t64, %t72
  %t75 = icmp ne <4 x i64> %t73, splat (i64 0)
  store <4 x i64> %t74, ptr %x9
  %t76 = bitcast <4 x i1> %t75 to i4
  %t77 = zext i4 %t76 to i64
  %t78 = icmp ne i64 %t77, 0
  br i1 %t78, label %t79, label %t80, !prof !{!"branch_weights", i32 1, i32 100000}
t79:
  %t81 = insertelement <4 x i32> poison, i32 %t41, i32 0
  %t82 = shufflevector <4 x i32> %t81, <4 x i32> poison, <4 x i32> splat (i32 0)
  %t83 = sext <4 x i32> %t82 to <4 x i64>
  %t84 = add <4 x i64> %t83, <i64 0, i64 1, i64 2, i64 3>
  %t85 = mul <4 x i64> %t84, splat (i64 8)
  %t86 = add <4 x i64> splat (i64 16), %t85
  %t87 = insertelement <4 x i64> poison, i64 %t42, i32 0
  %t88 = shufflevector <4 x i64> %t87, <4 x i64> poison, <4 x i32> splat (i32 0)
  %t89 = getelementptr i8, ptr %context, i64 0
  store <4 x i64> %t88, ptr %t89, align 1
  %t90 = getelementptr i8, ptr %context, i64 512
  store <4 x i64> %t86, ptr %t90, align 1
  %t91 = bitcast <4 x i1> %t40 to i4
  %t92 = zext i4 %t91 to i64
  %t93 = getelementptr i8, ptr %context, i64 3192
  store i64 %t92, ptr %t93, align 1
  %t94 = getelementptr i8, ptr %context, i64 3184
  store i64 1, ptr %t94, align 1
  %t95 = getelementptr i8, ptr %context, i64 3104
  %t96 = load ptr, ptr %t95, align 1
  %t97 = getelementptr i8, ptr %t96, i64 8
  store i64 %t42, ptr %t97, align 1
  %t98 = load i64, ptr %x14
  %t99 = getelementptr i8, ptr %t96, i64 16
  store i64 %t98, ptr %t99, align 1
  %t100 = getelementptr i8, ptr %context, i64 3176
  store i64 3, ptr %t100, align 1
  call void asm sideeffect "ldr x30, [x0, #3088]\0Ablr x30", "{x0},~{lr},~{cc},~{memory}"(ptr %context)
  %t101 = load i64, ptr %t97, align 1
  store i64 %t101, ptr %x13
  %t102 = load i64, ptr %t99, align 1
  store i64 %t102, ptr %x14
  %t103 = getelementptr i8, ptr %context, i64 0
  %t104 = call <4 x i64> @llvm.masked.load.v4i64.p0(ptr %t103, <4 x i1> %t40, <4 x i64> splat (i64 0))
  %t105 = freeze <4 x i64> %t104
  store <4 x i64> %t105, ptr %x9
  br label %t80
t80:
  %t106 = load i64, ptr %x14
  %t107 = insertelement <4 x i64> poison, i64 %t106, i32 0
  %t108 = shufflevector <4 x i64> %t107, <4 x i64> poison, <4 x i32> splat (i32 0)
  %t109 = insertelement <4 x i32> poison, i32 77, i32 0
  %t110 = shufflevector <4 x i32> %t109, <4 x i32> poison, <4 x i32> splat (i32 0)
  %t111 = insertelement <4 x i32> poison, i32 -1, i32 0
  %t112 = shufflevector <4 x i32> %t111, <4 x i32> poison, <4 x i32> splat (i32 0)
  %t113 = zext <4 x i32> %t110 to <4 x i64>
  %t114 = zext <4 x i32> %t112 to <4 x i64>
  %t115 = getelementptr i8, ptr %context, i64 0
  store <4 x i64> %t108, ptr %t115, align 1
  %t116 = getelementptr i8, ptr %context, i64 512
  store <4 x i64> %t113, ptr %t116, align 1
  %t117 = getelementptr i8, ptr %context, i64 1024
  store <4 x i64> %t114, ptr %t117, align 1
  %t118 = bitcast <4 x i1> %t40 to i4
  %t119 = zext i4 %t118 to i64
  %t120 = getelementptr i8, ptr %context, i64 3192
  store i64 %t119, ptr %t120, align 1
  %t121 = getelementptr i8, ptr %context, i64 3184
  store i64 3, ptr %t121, align 1
  %t122 = getelementptr i8, ptr %context, i64 3104
  %t123 = load ptr, ptr %t122, align 1
  %t124 = load <4 x i64>, ptr %x9
  %t125 = getelementptr i8, ptr %t123, i64 8
  store <4 x i64> %t124, ptr %t125, align 1
  %t126 = load i64, ptr %x13
  %t127 = getelementptr i8, ptr %t123, i64 40
  store i64 %t126, ptr %t127, align 1
  %t128 = getelementptr i8, ptr %t123, i64 48
  store i64 %t106, ptr %t128, align 1
  %t129 = getelementptr i8, ptr %context, i64 3176
  store i64 2, ptr %t129, align 1
  call void asm sideeffect "ldr x30, [x0, #3088]\0Ablr x30", "{x0},~{lr},~{cc},~{memory}"(ptr %context)
  %t130 = load <4 x i64>, ptr %t125, align 1
  store <4 x i64> %t130, ptr %x9
  %t131 = load i64, ptr %t127, align 1
  store i64 %t131, ptr %x13
  %t132 = load i64, ptr %t128, align 1
  store i64 %t132, ptr %x14
  %t133 = getelementptr i8, ptr %context, i64 0
  %t134 = call <4 x i64> @llvm.masked.load.v4i64.p0(ptr %t133, <4 x i1> %t40, <4 x i64> splat (i64 0))
  %t135 = freeze <4 x i64> %t134
  store <4 x i64> %t135, ptr %x10
  %t136 = insertelement <4 x i64> poison, i64 16, i32 0
  %t137 = shufflevector <4 x i64> %t136, <4 x i64> poison, <4 x i32> splat (i32 0)
  %t138 = getelementptr i8, ptr %context, i64 0
  store <4 x i64> %t135, ptr %t138, align 1
  %t139 = getelementptr i8, ptr %context, i64 512
  store <4 x i64> %t137, ptr %t139, align 1
  %t140 = getelementptr i8, ptr %context, i64 1024
  store <4 x i64> %t130, ptr %t140, align 1
  %t141 = bitcast <4 x i1> %t40 to i4
  %t142 = zext i4 %t141 to i64
  %t143 = getelementptr i8, ptr %context, i64 3192
  store i64 %t142, ptr %t143, align 1
  %t144 = getelementptr i8, ptr %context, i64 3184
  store i64 2, ptr %t144, align 1
  %t145 = getelementptr i8, ptr %context, i64 3104
  %t146 = load ptr, ptr %t145, align 1
  %t147 = getelementptr i8, ptr %t146, i64 8
  store <4 x i64> %t135, ptr %t147, align 1
  %t148 = getelementptr i8, ptr %t146, i64 40
  store i64 %t131, ptr %t148, align 1
  %t149 = getelementptr i8, ptr %t146, i64 48
  store i64 %t132, ptr %t149, align 1
  %t150 = getelementptr i8, ptr %context, i64 3176
  store i64 1, ptr %t150, align 1
  call void asm sideeffect "ldr x30, [x0, #3088]\0Ablr x30", "{x0},~{lr},~{cc},~{memory}"(ptr %context)
  %t151 = load <4 x i64>, ptr %t147, align 1
  store <4 x i64> %t151, ptr %x10
  %t152 = load i64, ptr %t148, align 1
  store i64 %t152, ptr %x13
  %t153 = load i64, ptr %t149, align 1
  store i64 %t153, ptr %x14
  %t154 = getelementptr i8, ptr %context, i64 0
  %t155 = call <4 x i64> @llvm.masked.load.v4i64.p0(ptr %t154, <4 x i1> %t40, <4 x i64> splat (i64 0))
  %t156 = freeze <4 x i64> %t155
  %t157 = trunc <4 x i64> %t156 to <4 x i1>
  store <4 x i1> %t157, ptr %x11
  %t158 = or <4 x i1> splat (i1 false), %t40
  br label %block3
block3:
  %t159 = load i32, ptr %x8
  %t160 = add i32 %t159, 1
  %t161 = insertelement <4 x i32> poison, i32 %t160, i32 0
  %t162 = shufflevector <4 x i32> %t161, <4 x i32> poison, <4 x i32> splat (i32 0)
  %t163 = add <4 x i32> %t162, <i32 0, i32 1, i32 2, i32 3>
  %t164 = load i32, ptr %x20
  %t165 = insertelement <4 x i32> poison, i32 %t164, i32 0
  %t166 = shufflevector <4 x i32> %t165, <4 x i32> poison, <4 x i32> splat (i32 0)
  %t167 = icmp slt <4 x i32> %t163, %t166
  br label %block4
block4:
  %t168 = load i1, ptr %x3
  br i1 %t168, label %block5, label %block6, !prof !{!"branch_weights", i32 1, i32 100000}
block5:
  %t169 = load <4 x i32>, ptr %x2
  %t170 = call i32 @llvm.vector.reduce.add.v4i32(<4 x i32> %t169)
  %t171 = load i32, ptr %x8
  %t172 = sext i32 %t171 to i64
  %t173 = getelementptr i8, ptr %context, i64 3208
  store i64 %t172, ptr %t173, align 1
  %t174 = sext i32 %t170 to i64
  %t175 = getelementptr i8, ptr %context, i64 3216
  store i64 %t174, ptr %t175, align 1
  ret void
block6:
  %t176 = load i64, ptr %x30
  %t177 = icmp slt i64 4, %t176
  br i1 %t177, label %block7, label %block8
block7:
  %t178 = load i64, ptr %x30
  %t179 = sub i64 %t178, 4
  store i64 %t179, ptr %x30
  %t180 = trunc i64 4 to i32
  %t181 = load i32, ptr %x8
  %t182 = add i32 %t181, %t180
  store i32 %t182, ptr %x8
  %t183 = load volatile i8, ptr %poll
  %t184 = and i8 %t183, 1
  %t185 = icmp ne i8 %t184, 0
  br i1 %t185, label %t186, label %t187, !prof !{!"branch_weights", i32 1, i32 100000}
t186:
  %t188 = getelementptr i8, ptr %context, i64 3104
  %t189 = load ptr, ptr %t188, align 1
  %t190 = load i64, ptr %x13
  %t191 = getelementptr i8, ptr %t189, i64 8
  store i64 %t190, ptr %t191, align 1
  %t192 = load i64, ptr %x14
  %t193 = getelementptr i8, ptr %t189, i64 16
  store i64 %t192, ptr %t193, align 1
  %t194 = getelementptr i8, ptr %context, i64 3176
  store i64 4, ptr %t194, align 1
  call void asm sideeffect "ldr x30, [x0, #3088]\0Ablr x30", "{x0},~{lr},~{cc},~{memory}"(ptr %context)
  %t195 = load i64, ptr %t191, align 1
  store i64 %t195, ptr %x13
  %t196 = load i64, ptr %t193, align 1
  store i64 %t196, ptr %x14
  br label %t187
t187:
  br label %block2
block8:
  %t197 = load <4 x i32>, ptr %x2
  %t198 = call i32 @llvm.vector.reduce.add.v4i32(<4 x i32> %t197)
  %t199 = load i32, ptr %x8
  %t200 = sext i32 %t199 to i64
  %t201 = getelementptr i8, ptr %context, i64 3208
  store i64 %t200, ptr %t201, align 1
  %t202 = sext i32 %t198 to i64
  %t203 = getelementptr i8, ptr %context, i64 3216
  store i64 %t202, ptr %t203, align 1
  ret void
}
