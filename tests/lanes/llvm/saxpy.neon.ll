declare <4 x float> @llvm.masked.load.v4f32.p0(ptr, <4 x i1>, <4 x float>)
declare i1 @llvm.vector.reduce.and.v4i1(<4 x i1>)
declare i32 @llvm.vector.reduce.add.v4i32(<4 x i32>)
declare i64 @llvm.smax.i64(i64, i64)
declare i64 @llvm.smin.i64(i64, i64)
declare void @llvm.masked.store.v4f32.p0(<4 x float>, ptr, <4 x i1>)
define void @kernel(ptr %context) nounwind noredzone null_pointer_is_valid alignstack(64) "prefer-vector-width"="512" "min-legal-vector-width"="512" "probe-stack"="inline-asm" {
entry:
  %x2 = alloca <4 x i32>
  store <4 x i32> splat (i32 0), ptr %x2
  %x3 = alloca i1
  store i1 false, ptr %x3
  %x8 = alloca i32
  store i32 0, ptr %x8
  %x14 = alloca i64
  store i64 0, ptr %x14
  %x15 = alloca i64
  store i64 0, ptr %x15
  %x16 = alloca float
  store float bitcast (i32 0 to float), ptr %x16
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
  store i64 %t14, ptr %x14
  %t15 = getelementptr i8, ptr %context, i64 3072
  %t16 = load ptr, ptr %t15, align 1
  %t17 = getelementptr i8, ptr %t16, i64 16
  %t18 = load i64, ptr %t17, align 1
  store i64 %t18, ptr %x15
  %t19 = getelementptr i8, ptr %context, i64 3072
  %t20 = load ptr, ptr %t19, align 1
  %t21 = getelementptr i8, ptr %t20, i64 24
  %t22 = load float, ptr %t21, align 1
  store float %t22, ptr %x16
  %t23 = getelementptr i8, ptr %context, i64 3072
  %t24 = load ptr, ptr %t23, align 1
  %t25 = getelementptr i8, ptr %t24, i64 0
  %t26 = load i32, ptr %t25, align 1
  store i32 %t26, ptr %x20
  %t27 = insertelement <4 x i1> poison, i1 true, i32 0
  %t28 = shufflevector <4 x i1> %t27, <4 x i1> poison, <4 x i32> splat (i32 0)
  store <4 x i1> %t28, ptr %x22
  br label %block1
block1:
  store i32 0, ptr %x8
  %t29 = sext i32 0 to i64
  %t30 = load i32, ptr %x20
  %t31 = sext i32 %t30 to i64
  %t32 = sub i64 %t31, %t29
  %t33 = add i64 %t32, 0
  %t34 = call i64 @llvm.smax.i64(i64 %t33, i64 1)
  store i64 %t34, ptr %x30
  %t35 = load <4 x i1>, ptr %x22
  br label %block2
block2:
  store i1 false, ptr %x3
  %t36 = load i64, ptr %x30
  %t37 = call i64 @llvm.smin.i64(i64 %t36, i64 4)
  %t38 = trunc i64 %t37 to i32
  %t39 = insertelement <4 x i32> poison, i32 0, i32 0
  %t40 = shufflevector <4 x i32> %t39, <4 x i32> poison, <4 x i32> splat (i32 0)
  %t41 = add <4 x i32> %t40, <i32 0, i32 1, i32 2, i32 3>
  %t42 = insertelement <4 x i32> poison, i32 %t38, i32 0
  %t43 = shufflevector <4 x i32> %t42, <4 x i32> poison, <4 x i32> splat (i32 0)
  %t44 = icmp slt <4 x i32> %t41, %t43
  %t45 = load i32, ptr %x8
  %t46 = load i64, ptr %x14
  %t47 = inttoptr i64 %t46 to ptr
  %t48 = getelementptr i8, ptr %t47, i64 16
  %t49 = getelementptr float, ptr %t48, i32 %t45
  %t50 = ptrtoint ptr %t49 to i64
  %t51 = and i64 %t50, 4095
  %t52 = icmp ule i64 %t51, 4080
  %t53 = bitcast <4 x i1> %t44 to i4
  %t54 = zext i4 %t53 to i64
  %t55 = icmp ne i64 %t54, 0
  %t56 = call i1 @llvm.vector.reduce.and.v4i1(<4 x i1> %t44)
  %t57 = and i1 %t52, %t55
  %t58 = or i1 %t56, %t57
  br i1 %t58, label %t59, label %t60, !prof !{!"branch_weights", i32 100000, i32 1}
t59:
  %t62 = load <4 x float>, ptr %t49, align 1
  %t63 = select <4 x i1> %t44, <4 x float> %t62, <4 x float> splat (float bitcast (i32 0 to float))
  br label %t64
t64:
  br label %t61
t60:
  %t65 = call <4 x float> @llvm.masked.load.v4f32.p0(ptr %t49, <4 x i1> %t44, <4 x float> splat (float bitcast (i32 0 to float)))
  %t66 = freeze <4 x float> %t65
  br label %t67
t67:
  br label %t61
t61:
  %t68 = phi <4 x float> [%t63, %t64], [%t66, %t67]
  %t69 = load i64, ptr %x15
  %t70 = inttoptr i64 %t69 to ptr
  %t71 = getelementptr i8, ptr %t70, i64 16
  %t72 = getelementptr float, ptr %t71, i32 %t45
  %t73 = ptrtoint ptr %t72 to i64
  %t74 = and i64 %t73, 4095
  %t75 = icmp ule i64 %t74, 4080
  %t76 = bitcast <4 x i1> %t44 to i4
  %t77 = zext i4 %t76 to i64
  %t78 = icmp ne i64 %t77, 0
  %t79 = call i1 @llvm.vector.reduce.and.v4i1(<4 x i1> %t44)
  %t80 = and i1 %t75, %t78
  %t81 = or i1 %t79, %t80
  br i1 %t81, label %t82, label %t83, !prof !{!"branch_weights", i32 100000, i32 1}
t82:
  %t85 = load <4 x float>, ptr %t72, align 1
  %t86 = select <4 x i1> %t44, <4 x float> %t85, <4 x float> splat (float bitcast (i32 0 to float))
  br label %t87
t87:
  br label %t84
t83:
  %t88 = call <4 x float> @llvm.masked.load.v4f32.p0(ptr %t72, <4 x i1> %t44, <4 x float> splat (float bitcast (i32 0 to float)))
  %t89 = freeze <4 x float> %t88
  br label %t90
t90:
  br label %t84
t84:
  %t91 = phi <4 x float> [%t86, %t87], [%t89, %t90]
  %t92 = load float, ptr %x16
  %t93 = insertelement <4 x float> poison, float %t92, i32 0
  %t94 = shufflevector <4 x float> %t93, <4 x float> poison, <4 x i32> splat (i32 0)
  %t95 = fmul <4 x float> %t68, %t94
  %t96 = fadd <4 x float> %t95, %t91
  %t97 = inttoptr i64 %t69 to ptr
  %t98 = getelementptr i8, ptr %t97, i64 16
  %t99 = getelementptr float, ptr %t98, i32 %t45
  %t100 = call i1 @llvm.vector.reduce.and.v4i1(<4 x i1> %t44)
  br i1 %t100, label %t101, label %t102, !prof !{!"branch_weights", i32 100000, i32 1}
t101:
  store <4 x float> %t96, ptr %t99, align 1
  br label %t104
t104:
  br label %t103
t102:
  call void @llvm.masked.store.v4f32.p0(<4 x float> %t96, ptr %t99, <4 x i1> %t44)
  br label %t105
t105:
  br label %t103
t103:
  %t106 = phi i1 [%t100, %t104], [%t100, %t105]
  %t107 = or <4 x i1> splat (i1 false), %t44
  br label %block3
block3:
  %t108 = load i32, ptr %x8
  %t109 = add i32 %t108, 1
  %t110 = insertelement <4 x i32> poison, i32 %t109, i32 0
  %t111 = shufflevector <4 x i32> %t110, <4 x i32> poison, <4 x i32> splat (i32 0)
  %t112 = add <4 x i32> %t111, <i32 0, i32 1, i32 2, i32 3>
  %t113 = load i32, ptr %x20
  %t114 = insertelement <4 x i32> poison, i32 %t113, i32 0
  %t115 = shufflevector <4 x i32> %t114, <4 x i32> poison, <4 x i32> splat (i32 0)
  %t116 = icmp slt <4 x i32> %t112, %t115
  br label %block4
block4:
  %t117 = load i1, ptr %x3
  br i1 %t117, label %block5, label %block6, !prof !{!"branch_weights", i32 1, i32 100000}
block5:
  %t118 = load <4 x i32>, ptr %x2
  %t119 = call i32 @llvm.vector.reduce.add.v4i32(<4 x i32> %t118)
  %t120 = load i32, ptr %x8
  %t121 = sext i32 %t120 to i64
  %t122 = getelementptr i8, ptr %context, i64 3208
  store i64 %t121, ptr %t122, align 1
  %t123 = sext i32 %t119 to i64
  %t124 = getelementptr i8, ptr %context, i64 3216
  store i64 %t123, ptr %t124, align 1
  ret void
block6:
  %t125 = load i64, ptr %x30
  %t126 = icmp slt i64 4, %t125
  br i1 %t126, label %block7, label %block8
block7:
  %t127 = load i64, ptr %x30
  %t128 = sub i64 %t127, 4
  store i64 %t128, ptr %x30
  %t129 = trunc i64 4 to i32
  %t130 = load i32, ptr %x8
  %t131 = add i32 %t130, %t129
  store i32 %t131, ptr %x8
  %t132 = load volatile i8, ptr %poll
  %t133 = and i8 %t132, 1
  %t134 = icmp ne i8 %t133, 0
  br i1 %t134, label %t135, label %t136, !prof !{!"branch_weights", i32 1, i32 100000}
t135:
  %t137 = getelementptr i8, ptr %context, i64 3104
  %t138 = load ptr, ptr %t137, align 1
  %t139 = load i64, ptr %x14
  %t140 = getelementptr i8, ptr %t138, i64 8
  store i64 %t139, ptr %t140, align 1
  %t141 = load i64, ptr %x15
  %t142 = getelementptr i8, ptr %t138, i64 16
  store i64 %t141, ptr %t142, align 1
  %t143 = getelementptr i8, ptr %context, i64 3176
  store i64 1, ptr %t143, align 1
  call void asm sideeffect "ldr x30, [x0, #3088]\0Ablr x30", "{x0},~{lr},~{cc},~{memory}"(ptr %context)
  %t144 = load i64, ptr %t140, align 1
  store i64 %t144, ptr %x14
  %t145 = load i64, ptr %t142, align 1
  store i64 %t145, ptr %x15
  br label %t136
t136:
  br label %block2
block8:
  %t146 = load <4 x i32>, ptr %x2
  %t147 = call i32 @llvm.vector.reduce.add.v4i32(<4 x i32> %t146)
  %t148 = load i32, ptr %x8
  %t149 = sext i32 %t148 to i64
  %t150 = getelementptr i8, ptr %context, i64 3208
  store i64 %t149, ptr %t150, align 1
  %t151 = sext i32 %t147 to i64
  %t152 = getelementptr i8, ptr %context, i64 3216
  store i64 %t151, ptr %t152, align 1
  ret void
}
