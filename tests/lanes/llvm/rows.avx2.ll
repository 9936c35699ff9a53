declare <4 x float> @llvm.experimental.vector.compress.v4f32(<4 x float>, <4 x i1>, <4 x float>)
declare <4 x float> @llvm.masked.gather.v4f32.v4p0(<4 x ptr>, <4 x i1>, <4 x float>)
declare <4 x i32> @llvm.masked.load.v4i32.p0(ptr, <4 x i1>, <4 x i32>)
declare i64 @llvm.ctpop.i64(i64)
declare i64 @llvm.smax.i64(i64, i64)
declare i64 @llvm.smin.i64(i64, i64)
declare void @llvm.masked.scatter.v4f32.v4p0(<4 x float>, <4 x ptr>, <4 x i1>)
define void @kernel(ptr %context) nounwind noredzone null_pointer_is_valid alignstack(64) "prefer-vector-width"="512" "min-legal-vector-width"="512" "probe-stack"="inline-asm" {
entry:
  %x1 = alloca <4 x i1>
  store <4 x i1> splat (i1 false), ptr %x1
  %x2 = alloca i32
  store i32 0, ptr %x2
  %x3 = alloca i1
  store i1 false, ptr %x3
  %x4 = alloca <4 x float>
  store <4 x float> splat (float bitcast (i32 0 to float)), ptr %x4
  %x8 = alloca i32
  store i32 0, ptr %x8
  %x18 = alloca i64
  store i64 0, ptr %x18
  %x22 = alloca i32
  store i32 0, ptr %x22
  %x24 = alloca <4 x i1>
  store <4 x i1> splat (i1 false), ptr %x24
  %x32 = alloca i64
  store i64 0, ptr %x32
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
  store <4 x i1> splat (i1 false), ptr %x24
  store i64 0, ptr %x32
  store i32 0, ptr %x2
  %t7 = insertelement <4 x float> poison, float bitcast (i32 0 to float), i32 0
  %t8 = shufflevector <4 x float> %t7, <4 x float> poison, <4 x i32> splat (i32 0)
  store <4 x float> %t8, ptr %x4
  %t9 = getelementptr i8, ptr %context, i64 3072
  %t10 = load ptr, ptr %t9, align 1
  %t11 = getelementptr i8, ptr %t10, i64 8
  %t12 = load i64, ptr %t11, align 1
  store i64 %t12, ptr %x18
  %t13 = getelementptr i8, ptr %context, i64 3072
  %t14 = load ptr, ptr %t13, align 1
  %t15 = getelementptr i8, ptr %t14, i64 0
  %t16 = load i32, ptr %t15, align 1
  store i32 %t16, ptr %x22
  %t17 = insertelement <4 x i1> poison, i1 true, i32 0
  %t18 = shufflevector <4 x i1> %t17, <4 x i1> poison, <4 x i32> splat (i32 0)
  store <4 x i1> %t18, ptr %x24
  br label %block1
block1:
  store i32 0, ptr %x8
  %t19 = sext i32 0 to i64
  %t20 = load i32, ptr %x22
  %t21 = sext i32 %t20 to i64
  %t22 = sub i64 %t21, %t19
  %t23 = add i64 %t22, 0
  %t24 = call i64 @llvm.smax.i64(i64 %t23, i64 1)
  store i64 %t24, ptr %x32
  %t25 = load <4 x i1>, ptr %x24
  br label %block2
block2:
  store i1 false, ptr %x3
  store <4 x float> splat (float bitcast (i32 0 to float)), ptr %x4
  store <4 x i1> splat (i1 false), ptr %x1
  %t26 = load i64, ptr %x32
  %t27 = call i64 @llvm.smin.i64(i64 %t26, i64 4)
  %t28 = trunc i64 %t27 to i32
  %t29 = insertelement <4 x i32> poison, i32 0, i32 0
  %t30 = shufflevector <4 x i32> %t29, <4 x i32> poison, <4 x i32> splat (i32 0)
  %t31 = add <4 x i32> %t30, <i32 0, i32 1, i32 2, i32 3>
  %t32 = insertelement <4 x i32> poison, i32 %t28, i32 0
  %t33 = shufflevector <4 x i32> %t32, <4 x i32> poison, <4 x i32> splat (i32 0)
  %t34 = icmp slt <4 x i32> %t31, %t33
  %t35 = load i32, ptr %x8
  %t36 = load i64, ptr %x18
  %t37 = inttoptr i64 %t36 to ptr
  %t38 = getelementptr i8, ptr %t37, i64 16
  %t39 = getelementptr i32, ptr %t38, i32 %t35
  %t40 = call <4 x i32> @llvm.masked.load.v4i32.p0(ptr %t39, <4 x i1> %t34, <4 x i32> splat (i32 0))
  %t41 = freeze <4 x i32> %t40
  %t42 = zext <4 x i32> %t41 to <4 x i64>
  %t43 = shl <4 x i64> %t42, splat (i64 3)
  %t44 = inttoptr <4 x i64> %t43 to <4 x ptr>
  %t45 = getelementptr i8, <4 x ptr> %t44, i64 12
  %t46 = getelementptr i8, ptr %context, i64 1632
  %t47 = insertelement <4 x ptr> poison, ptr %t46, i32 0
  %t48 = shufflevector <4 x ptr> %t47, <4 x ptr> poison, <4 x i32> splat (i32 0)
  %t49 = select <4 x i1> %t34, <4 x ptr> %t45, <4 x ptr> %t48
  %t50 = extractelement <4 x ptr> %t49, i32 0
  %t51 = extractelement <4 x ptr> %t49, i32 1
  %t52 = extractelement <4 x ptr> %t49, i32 2
  %t53 = extractelement <4 x ptr> %t49, i32 3
  %t54 = getelementptr i8, ptr %t50, i64 -4
  %t55 = load <4 x i32>, ptr %t54, align 1
  %t56 = getelementptr i8, ptr %t51, i64 -4
  %t57 = load <4 x i32>, ptr %t56, align 1
  %t58 = getelementptr i8, ptr %t52, i64 -4
  %t59 = load <4 x i32>, ptr %t58, align 1
  %t60 = getelementptr i8, ptr %t53, i64 -4
  %t61 = load <4 x i32>, ptr %t60, align 1
  %t62 = shufflevector <4 x i32> %t55, <4 x i32> %t57, <4 x i32> <i32 0, i32 4, i32 1, i32 5>
  %t63 = shufflevector <4 x i32> %t55, <4 x i32> %t57, <4 x i32> <i32 2, i32 6, i32 3, i32 7>
  %t64 = shufflevector <4 x i32> %t59, <4 x i32> %t61, <4 x i32> <i32 0, i32 4, i32 1, i32 5>
  %t65 = shufflevector <4 x i32> %t59, <4 x i32> %t61, <4 x i32> <i32 2, i32 6, i32 3, i32 7>
  %t66 = shufflevector <4 x i32> %t62, <4 x i32> %t64, <4 x i32> <i32 0, i32 1, i32 4, i32 5>
  %t67 = shufflevector <4 x i32> %t62, <4 x i32> %t64, <4 x i32> <i32 2, i32 3, i32 6, i32 7>
  %t68 = shufflevector <4 x i32> %t63, <4 x i32> %t65, <4 x i32> <i32 0, i32 1, i32 4, i32 5>
  %t69 = shufflevector <4 x i32> %t63, <4 x i32> %t65, <4 x i32> <i32 2, i32 3, i32 6, i32 7>
  %t70 = bitcast <4 x i32> %t67 to <4 x float>
  %t71 = bitcast <4 x i32> %t68 to <4 x float>
  %t72 = bitcast <4 x i32> %t69 to <4 x float>
  %t73 = inttoptr <4 x i64> %t43 to <4 x ptr>
  %t74 = getelementptr i8, <4 x ptr> %t73, i64 24
  call void @llvm.masked.scatter.v4f32.v4p0(<4 x float> %t70, <4 x ptr> %t74, <4 x i1> %t34)
  %t75 = inttoptr <4 x i64> %t43 to <4 x ptr>
  %t76 = getelementptr i8, <4 x ptr> %t75, i64 24
  %t77 = call <4 x float> @llvm.masked.gather.v4f32.v4p0(<4 x ptr> %t76, <4 x i1> %t34, <4 x float> splat (float bitcast (i32 0 to float)))
  %t78 = fmul <4 x float> %t71, %t72
  %t79 = fadd <4 x float> %t78, %t77
  %t80 = select <4 x i1> %t34, <4 x float> %t79, <4 x float> splat (float bitcast (i32 0 to float))
  store <4 x float> %t80, ptr %x4
  %t81 = or <4 x i1> splat (i1 false), %t34
  store <4 x i1> %t81, ptr %x1
  %t82 = or <4 x i1> splat (i1 false), %t34
  br label %block3
block3:
  %t83 = load i32, ptr %x8
  %t84 = add i32 %t83, 1
  %t85 = insertelement <4 x i32> poison, i32 %t84, i32 0
  %t86 = shufflevector <4 x i32> %t85, <4 x i32> poison, <4 x i32> splat (i32 0)
  %t87 = add <4 x i32> %t86, <i32 0, i32 1, i32 2, i32 3>
  %t88 = load i32, ptr %x22
  %t89 = insertelement <4 x i32> poison, i32 %t88, i32 0
  %t90 = shufflevector <4 x i32> %t89, <4 x i32> poison, <4 x i32> splat (i32 0)
  %t91 = icmp slt <4 x i32> %t87, %t90
  br label %block4
block4:
  %t92 = load <4 x float>, ptr %x4
  %t93 = load <4 x i1>, ptr %x1
  %t94 = load i32, ptr %x2
  %t95 = getelementptr i8, ptr %context, i64 3120
  %t96 = load ptr, ptr %t95, align 1
  %t97 = getelementptr float, ptr %t96, i32 %t94
  store <4 x float> %t92, ptr %t97, align 1
  %t98 = xor <4 x i1> %t93, splat (i1 true)
  %t99 = bitcast <4 x i1> %t98 to i4
  %t100 = zext i4 %t99 to i64
  %t101 = icmp ne i64 %t100, 0
  br i1 %t101, label %t102, label %t103
t102:
  %t104 = shufflevector <4 x float> %t92, <4 x float> %t92, <4 x i32> <i32 0, i32 1, i32 2, i32 3>
  %t105 = shufflevector <4 x i1> %t93, <4 x i1> %t93, <4 x i32> <i32 0, i32 1, i32 2, i32 3>
  %t106 = call <4 x float> @llvm.experimental.vector.compress.v4f32(<4 x float> %t104, <4 x i1> %t105, <4 x float> undef)
  store <4 x float> %t106, ptr %t97, align 1
  %t107 = bitcast <4 x i1> %t105 to i4
  %t108 = zext i4 %t107 to i64
  %t109 = call i64 @llvm.ctpop.i64(i64 %t108)
  %t110 = getelementptr float, ptr %t97, i64 %t109
  br label %t103
t103:
  %t111 = bitcast <4 x i1> %t93 to i4
  %t112 = zext i4 %t111 to i64
  %t113 = call i64 @llvm.ctpop.i64(i64 %t112)
  %t114 = trunc i64 %t113 to i32
  %t115 = add i32 %t94, %t114
  store i32 %t115, ptr %x2
  %t116 = load i1, ptr %x3
  br i1 %t116, label %block5, label %block6, !prof !{!"branch_weights", i32 1, i32 100000}
block5:
  %t117 = load <4 x i1>, ptr %x1
  %t118 = bitcast <4 x i1> %t117 to i4
  %t119 = zext i4 %t118 to i64
  %t120 = load i32, ptr %x8
  %t121 = sext i32 %t120 to i64
  %t122 = getelementptr i8, ptr %context, i64 3208
  store i64 %t121, ptr %t122, align 1
  %t123 = load i32, ptr %x2
  %t124 = sext i32 %t123 to i64
  %t125 = getelementptr i8, ptr %context, i64 3216
  store i64 %t124, ptr %t125, align 1
  %t126 = getelementptr i8, ptr %context, i64 3224
  store i64 %t119, ptr %t126, align 1
  ret void
block6:
  %t127 = load i64, ptr %x32
  %t128 = icmp slt i64 4, %t127
  br i1 %t128, label %block7, label %block8
block7:
  %t129 = load i64, ptr %x32
  %t130 = sub i64 %t129, 4
  store i64 %t130, ptr %x32
  %t131 = trunc i64 4 to i32
  %t132 = load i32, ptr %x8
  %t133 = add i32 %t132, %t131
  store i32 %t133, ptr %x8
  %t134 = load volatile i8, ptr %poll
  %t135 = and i8 %t134, 1
  %t136 = icmp ne i8 %t135, 0
  br i1 %t136, label %t137, label %t138, !prof !{!"branch_weights", i32 1, i32 100000}
t137:
  %t139 = getelementptr i8, ptr %context, i64 3104
  %t140 = load ptr, ptr %t139, align 1
  %t141 = load i64, ptr %x18
  %t142 = getelementptr i8, ptr %t140, i64 8
  store i64 %t141, ptr %t142, align 1
  %t143 = getelementptr i8, ptr %context, i64 3176
  store i64 1, ptr %t143, align 1
  call void asm sideeffect "call *3088(%rdi)", "{rdi},~{flags},~{memory}"(ptr %context)
  %t144 = load i64, ptr %t142, align 1
  store i64 %t144, ptr %x18
  br label %t138
t138:
  br label %block2
block8:
  %t145 = load <4 x i1>, ptr %x1
  %t146 = bitcast <4 x i1> %t145 to i4
  %t147 = zext i4 %t146 to i64
  %t148 = load i32, ptr %x8
  %t149 = sext i32 %t148 to i64
  %t150 = getelementptr i8, ptr %context, i64 3208
  store i64 %t149, ptr %t150, align 1
  %t151 = load i32, ptr %x2
  %t152 = sext i32 %t151 to i64
  %t153 = getelementptr i8, ptr %context, i64 3216
  store i64 %t152, ptr %t153, align 1
  %t154 = getelementptr i8, ptr %context, i64 3224
  store i64 %t147, ptr %t154, align 1
  ret void
}
