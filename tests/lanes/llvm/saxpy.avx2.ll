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
  %t50 = call <4 x float> @llvm.masked.load.v4f32.p0(ptr %t49, <4 x i1> %t44, <4 x float> splat (float bitcast (i32 0 to float)))
  %t51 = freeze <4 x float> %t50
  %t52 = load i64, ptr %x15
  %t53 = inttoptr i64 %t52 to ptr
  %t54 = getelementptr i8, ptr %t53, i64 16
  %t55 = getelementptr float, ptr %t54, i32 %t45
  %t56 = call <4 x float> @llvm.masked.load.v4f32.p0(ptr %t55, <4 x i1> %t44, <4 x float> splat (float bitcast (i32 0 to float)))
  %t57 = freeze <4 x float> %t56
  %t58 = load float, ptr %x16
  %t59 = insertelement <4 x float> poison, float %t58, i32 0
  %t60 = shufflevector <4 x float> %t59, <4 x float> poison, <4 x i32> splat (i32 0)
  %t61 = fmul <4 x float> %t51, %t60
  %t62 = fadd <4 x float> %t61, %t57
  %t63 = inttoptr i64 %t52 to ptr
  %t64 = getelementptr i8, ptr %t63, i64 16
  %t65 = getelementptr float, ptr %t64, i32 %t45
  %t66 = call i1 @llvm.vector.reduce.and.v4i1(<4 x i1> %t44)
  br i1 %t66, label %t67, label %t68, !prof !{!"branch_weights", i32 100000, i32 1}
t67:
  store <4 x float> %t62, ptr %t65, align 1
  br label %t70
t70:
  br label %t69
t68:
  call void @llvm.masked.store.v4f32.p0(<4 x float> %t62, ptr %t65, <4 x i1> %t44)
  br label %t71
t71:
  br label %t69
t69:
  %t72 = phi i1 [%t66, %t70], [%t66, %t71]
  %t73 = or <4 x i1> splat (i1 false), %t44
  br label %block3
block3:
  %t74 = load i32, ptr %x8
  %t75 = add i32 %t74, 1
  %t76 = insertelement <4 x i32> poison, i32 %t75, i32 0
  %t77 = shufflevector <4 x i32> %t76, <4 x i32> poison, <4 x i32> splat (i32 0)
  %t78 = add <4 x i32> %t77, <i32 0, i32 1, i32 2, i32 3>
  %t79 = load i32, ptr %x20
  %t80 = insertelement <4 x i32> poison, i32 %t79, i32 0
  %t81 = shufflevector <4 x i32> %t80, <4 x i32> poison, <4 x i32> splat (i32 0)
  %t82 = icmp slt <4 x i32> %t78, %t81
  br label %block4
block4:
  %t83 = load i1, ptr %x3
  br i1 %t83, label %block5, label %block6, !prof !{!"branch_weights", i32 1, i32 100000}
block5:
  %t84 = load <4 x i32>, ptr %x2
  %t85 = call i32 @llvm.vector.reduce.add.v4i32(<4 x i32> %t84)
  %t86 = load i32, ptr %x8
  %t87 = sext i32 %t86 to i64
  %t88 = getelementptr i8, ptr %context, i64 3208
  store i64 %t87, ptr %t88, align 1
  %t89 = sext i32 %t85 to i64
  %t90 = getelementptr i8, ptr %context, i64 3216
  store i64 %t89, ptr %t90, align 1
  ret void
block6:
  %t91 = load i64, ptr %x30
  %t92 = icmp slt i64 4, %t91
  br i1 %t92, label %block7, label %block8
block7:
  %t93 = load i64, ptr %x30
  %t94 = sub i64 %t93, 4
  store i64 %t94, ptr %x30
  %t95 = trunc i64 4 to i32
  %t96 = load i32, ptr %x8
  %t97 = add i32 %t96, %t95
  store i32 %t97, ptr %x8
  %t98 = load volatile i8, ptr %poll
  %t99 = and i8 %t98, 1
  %t100 = icmp ne i8 %t99, 0
  br i1 %t100, label %t101, label %t102, !prof !{!"branch_weights", i32 1, i32 100000}
t101:
  %t103 = getelementptr i8, ptr %context, i64 3104
  %t104 = load ptr, ptr %t103, align 1
  %t105 = load i64, ptr %x14
  %t106 = getelementptr i8, ptr %t104, i64 8
  store i64 %t105, ptr %t106, align 1
  %t107 = load i64, ptr %x15
  %t108 = getelementptr i8, ptr %t104, i64 16
  store i64 %t107, ptr %t108, align 1
  %t109 = getelementptr i8, ptr %context, i64 3176
  store i64 1, ptr %t109, align 1
  call void asm sideeffect "call *3088(%rdi)", "{rdi},~{flags},~{memory}"(ptr %context)
  %t110 = load i64, ptr %t106, align 1
  store i64 %t110, ptr %x14
  %t111 = load i64, ptr %t108, align 1
  store i64 %t111, ptr %x15
  br label %t102
t102:
  br label %block2
block8:
  %t112 = load <4 x i32>, ptr %x2
  %t113 = call i32 @llvm.vector.reduce.add.v4i32(<4 x i32> %t112)
  %t114 = load i32, ptr %x8
  %t115 = sext i32 %t114 to i64
  %t116 = getelementptr i8, ptr %context, i64 3208
  store i64 %t115, ptr %t116, align 1
  %t117 = sext i32 %t113 to i64
  %t118 = getelementptr i8, ptr %context, i64 3216
  store i64 %t117, ptr %t118, align 1
  ret void
}
