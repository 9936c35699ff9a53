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
  %t50 = call i1 @llvm.vector.reduce.and.v4i1(<4 x i1> %t44)
  br i1 %t50, label %t51, label %t52, !prof !{!"branch_weights", i32 100000, i32 1}
t51:
  %t54 = load <4 x float>, ptr %t49, align 1
  br label %t55
t55:
  br label %t53
t52:
  %t56 = call <4 x float> @llvm.masked.load.v4f32.p0(ptr %t49, <4 x i1> %t44, <4 x float> splat (float bitcast (i32 0 to float)))
  %t57 = freeze <4 x float> %t56
  br label %t58
t58:
  br label %t53
t53:
  %t59 = phi <4 x float> [%t54, %t55], [%t57, %t58]
  %t60 = load i64, ptr %x15
  %t61 = inttoptr i64 %t60 to ptr
  %t62 = getelementptr i8, ptr %t61, i64 16
  %t63 = getelementptr float, ptr %t62, i32 %t45
  %t64 = call i1 @llvm.vector.reduce.and.v4i1(<4 x i1> %t44)
  br i1 %t64, label %t65, label %t66, !prof !{!"branch_weights", i32 100000, i32 1}
t65:
  %t68 = load <4 x float>, ptr %t63, align 1
  br label %t69
t69:
  br label %t67
t66:
  %t70 = call <4 x float> @llvm.masked.load.v4f32.p0(ptr %t63, <4 x i1> %t44, <4 x float> splat (float bitcast (i32 0 to float)))
  %t71 = freeze <4 x float> %t70
  br label %t72
t72:
  br label %t67
t67:
  %t73 = phi <4 x float> [%t68, %t69], [%t71, %t72]
  %t74 = load float, ptr %x16
  %t75 = insertelement <4 x float> poison, float %t74, i32 0
  %t76 = shufflevector <4 x float> %t75, <4 x float> poison, <4 x i32> splat (i32 0)
  %t77 = fmul <4 x float> %t59, %t76
  %t78 = fadd <4 x float> %t77, %t73
  %t79 = inttoptr i64 %t60 to ptr
  %t80 = getelementptr i8, ptr %t79, i64 16
  %t81 = getelementptr float, ptr %t80, i32 %t45
  %t82 = call i1 @llvm.vector.reduce.and.v4i1(<4 x i1> %t44)
  br i1 %t82, label %t83, label %t84, !prof !{!"branch_weights", i32 100000, i32 1}
t83:
  store <4 x float> %t78, ptr %t81, align 1
  br label %t86
t86:
  br label %t85
t84:
  call void @llvm.masked.store.v4f32.p0(<4 x float> %t78, ptr %t81, <4 x i1> %t44)
  br label %t87
t87:
  br label %t85
t85:
  %t88 = phi i1 [%t82, %t86], [%t82, %t87]
  %t89 = or <4 x i1> splat (i1 false), %t44
  br label %block3
block3:
  %t90 = load i32, ptr %x8
  %t91 = add i32 %t90, 1
  %t92 = insertelement <4 x i32> poison, i32 %t91, i32 0
  %t93 = shufflevector <4 x i32> %t92, <4 x i32> poison, <4 x i32> splat (i32 0)
  %t94 = add <4 x i32> %t93, <i32 0, i32 1, i32 2, i32 3>
  %t95 = load i32, ptr %x20
  %t96 = insertelement <4 x i32> poison, i32 %t95, i32 0
  %t97 = shufflevector <4 x i32> %t96, <4 x i32> poison, <4 x i32> splat (i32 0)
  %t98 = icmp slt <4 x i32> %t94, %t97
  br label %block4
block4:
  %t99 = load i1, ptr %x3
  br i1 %t99, label %block5, label %block6, !prof !{!"branch_weights", i32 1, i32 100000}
block5:
  %t100 = load <4 x i32>, ptr %x2
  %t101 = call i32 @llvm.vector.reduce.add.v4i32(<4 x i32> %t100)
  %t102 = load i32, ptr %x8
  %t103 = sext i32 %t102 to i64
  %t104 = getelementptr i8, ptr %context, i64 3208
  store i64 %t103, ptr %t104, align 1
  %t105 = sext i32 %t101 to i64
  %t106 = getelementptr i8, ptr %context, i64 3216
  store i64 %t105, ptr %t106, align 1
  ret void
block6:
  %t107 = load i64, ptr %x30
  %t108 = icmp slt i64 4, %t107
  br i1 %t108, label %block7, label %block8
block7:
  %t109 = load i64, ptr %x30
  %t110 = sub i64 %t109, 4
  store i64 %t110, ptr %x30
  %t111 = trunc i64 4 to i32
  %t112 = load i32, ptr %x8
  %t113 = add i32 %t112, %t111
  store i32 %t113, ptr %x8
  %t114 = load volatile i8, ptr %poll
  %t115 = and i8 %t114, 1
  %t116 = icmp ne i8 %t115, 0
  br i1 %t116, label %t117, label %t118, !prof !{!"branch_weights", i32 1, i32 100000}
t117:
  %t119 = getelementptr i8, ptr %context, i64 3104
  %t120 = load ptr, ptr %t119, align 1
  %t121 = load i64, ptr %x14
  %t122 = getelementptr i8, ptr %t120, i64 8
  store i64 %t121, ptr %t122, align 1
  %t123 = load i64, ptr %x15
  %t124 = getelementptr i8, ptr %t120, i64 16
  store i64 %t123, ptr %t124, align 1
  %t125 = getelementptr i8, ptr %context, i64 3176
  store i64 1, ptr %t125, align 1
  call void asm sideeffect "ldr x30, [x0, #3088]\0Ablr x30", "{x0},~{lr},~{cc},~{memory}"(ptr %context)
  %t126 = load i64, ptr %t122, align 1
  store i64 %t126, ptr %x14
  %t127 = load i64, ptr %t124, align 1
  store i64 %t127, ptr %x15
  br label %t118
t118:
  br label %block2
block8:
  %t128 = load <4 x i32>, ptr %x2
  %t129 = call i32 @llvm.vector.reduce.add.v4i32(<4 x i32> %t128)
  %t130 = load i32, ptr %x8
  %t131 = sext i32 %t130 to i64
  %t132 = getelementptr i8, ptr %context, i64 3208
  store i64 %t131, ptr %t132, align 1
  %t133 = sext i32 %t129 to i64
  %t134 = getelementptr i8, ptr %context, i64 3216
  store i64 %t133, ptr %t134, align 1
  ret void
}
