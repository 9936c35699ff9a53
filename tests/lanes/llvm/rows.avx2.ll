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
  %t41 = zext <4 x i32> %t40 to <4 x i64>
  %t42 = shl <4 x i64> %t41, splat (i64 3)
  %t43 = inttoptr <4 x i64> %t42 to <4 x ptr>
  %t44 = getelementptr i8, <4 x ptr> %t43, i64 12
  %t45 = getelementptr i8, ptr %context, i64 1632
  %t46 = insertelement <4 x ptr> poison, ptr %t45, i32 0
  %t47 = shufflevector <4 x ptr> %t46, <4 x ptr> poison, <4 x i32> splat (i32 0)
  %t48 = select <4 x i1> %t34, <4 x ptr> %t44, <4 x ptr> %t47
  %t49 = extractelement <4 x ptr> %t48, i32 0
  %t50 = extractelement <4 x ptr> %t48, i32 1
  %t51 = extractelement <4 x ptr> %t48, i32 2
  %t52 = extractelement <4 x ptr> %t48, i32 3
  %t53 = getelementptr i8, ptr %t49, i64 -4
  %t54 = load <4 x i32>, ptr %t53, align 1
  %t55 = getelementptr i8, ptr %t50, i64 -4
  %t56 = load <4 x i32>, ptr %t55, align 1
  %t57 = getelementptr i8, ptr %t51, i64 -4
  %t58 = load <4 x i32>, ptr %t57, align 1
  %t59 = getelementptr i8, ptr %t52, i64 -4
  %t60 = load <4 x i32>, ptr %t59, align 1
  %t61 = shufflevector <4 x i32> %t54, <4 x i32> %t56, <4 x i32> <i32 0, i32 4, i32 1, i32 5>
  %t62 = shufflevector <4 x i32> %t54, <4 x i32> %t56, <4 x i32> <i32 2, i32 6, i32 3, i32 7>
  %t63 = shufflevector <4 x i32> %t58, <4 x i32> %t60, <4 x i32> <i32 0, i32 4, i32 1, i32 5>
  %t64 = shufflevector <4 x i32> %t58, <4 x i32> %t60, <4 x i32> <i32 2, i32 6, i32 3, i32 7>
  %t65 = shufflevector <4 x i32> %t61, <4 x i32> %t63, <4 x i32> <i32 0, i32 1, i32 4, i32 5>
  %t66 = shufflevector <4 x i32> %t61, <4 x i32> %t63, <4 x i32> <i32 2, i32 3, i32 6, i32 7>
  %t67 = shufflevector <4 x i32> %t62, <4 x i32> %t64, <4 x i32> <i32 0, i32 1, i32 4, i32 5>
  %t68 = shufflevector <4 x i32> %t62, <4 x i32> %t64, <4 x i32> <i32 2, i32 3, i32 6, i32 7>
  %t69 = bitcast <4 x i32> %t66 to <4 x float>
  %t70 = bitcast <4 x i32> %t67 to <4 x float>
  %t71 = bitcast <4 x i32> %t68 to <4 x float>
  %t72 = inttoptr <4 x i64> %t42 to <4 x ptr>
  %t73 = getelementptr i8, <4 x ptr> %t72, i64 24
  call void @llvm.masked.scatter.v4f32.v4p0(<4 x float> %t69, <4 x ptr> %t73, <4 x i1> %t34)
  %t74 = inttoptr <4 x i64> %t42 to <4 x ptr>
  %t75 = getelementptr i8, <4 x ptr> %t74, i64 24
  %t76 = call <4 x float> @llvm.masked.gather.v4f32.v4p0(<4 x ptr> %t75, <4 x i1> %t34, <4 x float> splat (float bitcast (i32 0 to float)))
  %t77 = fmul <4 x float> %t70, %t71
  %t78 = fadd <4 x float> %t77, %t76
  %t79 = select <4 x i1> %t34, <4 x float> %t78, <4 x float> splat (float bitcast (i32 0 to float))
  store <4 x float> %t79, ptr %x4
  %t80 = or <4 x i1> splat (i1 false), %t34
  store <4 x i1> %t80, ptr %x1
  %t81 = or <4 x i1> splat (i1 false), %t34
  br label %block3
block3:
  %t82 = load i32, ptr %x8
  %t83 = add i32 %t82, 1
  %t84 = insertelement <4 x i32> poison, i32 %t83, i32 0
  %t85 = shufflevector <4 x i32> %t84, <4 x i32> poison, <4 x i32> splat (i32 0)
  %t86 = add <4 x i32> %t85, <i32 0, i32 1, i32 2, i32 3>
  %t87 = load i32, ptr %x22
  %t88 = insertelement <4 x i32> poison, i32 %t87, i32 0
  %t89 = shufflevector <4 x i32> %t88, <4 x i32> poison, <4 x i32> splat (i32 0)
  %t90 = icmp slt <4 x i32> %t86, %t89
  br label %block4
block4:
  %t91 = load <4 x float>, ptr %x4
  %t92 = load <4 x i1>, ptr %x1
  %t93 = load i32, ptr %x2
  %t94 = getelementptr i8, ptr %context, i64 3120
  %t95 = load ptr, ptr %t94, align 1
  %t96 = getelementptr float, ptr %t95, i32 %t93
  store <4 x float> %t91, ptr %t96, align 1
  %t97 = xor <4 x i1> %t92, splat (i1 true)
  %t98 = bitcast <4 x i1> %t97 to i4
  %t99 = zext i4 %t98 to i64
  %t100 = icmp ne i64 %t99, 0
  br i1 %t100, label %t101, label %t102
t101:
  %t103 = shufflevector <4 x float> %t91, <4 x float> %t91, <4 x i32> <i32 0, i32 1, i32 2, i32 3>
  %t104 = shufflevector <4 x i1> %t92, <4 x i1> %t92, <4 x i32> <i32 0, i32 1, i32 2, i32 3>
  %t105 = call <4 x float> @llvm.experimental.vector.compress.v4f32(<4 x float> %t103, <4 x i1> %t104, <4 x float> undef)
  store <4 x float> %t105, ptr %t96, align 1
  %t106 = bitcast <4 x i1> %t104 to i4
  %t107 = zext i4 %t106 to i64
  %t108 = call i64 @llvm.ctpop.i64(i64 %t107)
  %t109 = getelementptr float, ptr %t96, i64 %t108
  br label %t102
t102:
  %t110 = bitcast <4 x i1> %t92 to i4
  %t111 = zext i4 %t110 to i64
  %t112 = call i64 @llvm.ctpop.i64(i64 %t111)
  %t113 = trunc i64 %t112 to i32
  %t114 = add i32 %t93, %t113
  store i32 %t114, ptr %x2
  %t115 = load i1, ptr %x3
  br i1 %t115, label %block5, label %block6, !prof !{!"branch_weights", i32 1, i32 100000}
block5:
  %t116 = load <4 x i1>, ptr %x1
  %t117 = bitcast <4 x i1> %t116 to i4
  %t118 = zext i4 %t117 to i64
  %t119 = load i32, ptr %x8
  %t120 = sext i32 %t119 to i64
  %t121 = getelementptr i8, ptr %context, i64 3208
  store i64 %t120, ptr %t121, align 1
  %t122 = load i32, ptr %x2
  %t123 = sext i32 %t122 to i64
  %t124 = getelementptr i8, ptr %context, i64 3216
  store i64 %t123, ptr %t124, align 1
  %t125 = getelementptr i8, ptr %context, i64 3224
  store i64 %t118, ptr %t125, align 1
  ret void
block6:
  %t126 = load i64, ptr %x32
  %t127 = icmp slt i64 4, %t126
  br i1 %t127, label %block7, label %block8
block7:
  %t128 = load i64, ptr %x32
  %t129 = sub i64 %t128, 4
  store i64 %t129, ptr %x32
  %t130 = trunc i64 4 to i32
  %t131 = load i32, ptr %x8
  %t132 = add i32 %t131, %t130
  store i32 %t132, ptr %x8
  %t133 = load volatile i8, ptr %poll
  %t134 = and i8 %t133, 1
  %t135 = icmp ne i8 %t134, 0
  br i1 %t135, label %t136, label %t137, !prof !{!"branch_weights", i32 1, i32 100000}
t136:
  %t138 = getelementptr i8, ptr %context, i64 3104
  %t139 = load ptr, ptr %t138, align 1
  %t140 = load i64, ptr %x18
  %t141 = getelementptr i8, ptr %t139, i64 8
  store i64 %t140, ptr %t141, align 1
  %t142 = getelementptr i8, ptr %context, i64 3176
  store i64 1, ptr %t142, align 1
  call void asm sideeffect "call *3088(%rdi)", "{rdi},~{flags},~{memory}"(ptr %context)
  %t143 = load i64, ptr %t141, align 1
  store i64 %t143, ptr %x18
  br label %t137
t137:
  br label %block2
block8:
  %t144 = load <4 x i1>, ptr %x1
  %t145 = bitcast <4 x i1> %t144 to i4
  %t146 = zext i4 %t145 to i64
  %t147 = load i32, ptr %x8
  %t148 = sext i32 %t147 to i64
  %t149 = getelementptr i8, ptr %context, i64 3208
  store i64 %t148, ptr %t149, align 1
  %t150 = load i32, ptr %x2
  %t151 = sext i32 %t150 to i64
  %t152 = getelementptr i8, ptr %context, i64 3216
  store i64 %t151, ptr %t152, align 1
  %t153 = getelementptr i8, ptr %context, i64 3224
  store i64 %t146, ptr %t153, align 1
  ret void
}
