declare <16 x i32> @llvm.masked.load.v16i32.p0(ptr, <16 x i1>, <16 x i32>)
declare <4 x i32> @llvm.masked.gather.v4i32.v4p0(<4 x ptr>, <4 x i1>, <4 x i32>)
declare <4 x i32> @llvm.masked.load.v4i32.p0(ptr, <4 x i1>, <4 x i32>)
declare <4 x i32> @llvm.smin.v4i32(<4 x i32>, <4 x i32>)
declare i32 @llvm.vector.reduce.add.v4i32(<4 x i32>)
declare i64 @llvm.smax.i64(i64, i64)
declare i64 @llvm.smin.i64(i64, i64)
declare void @llvm.masked.scatter.v4i32.v4p0(<4 x i32>, <4 x ptr>, <4 x i1>)
define void @kernel(ptr %context) nounwind noredzone null_pointer_is_valid alignstack(64) "prefer-vector-width"="512" "min-legal-vector-width"="512" "probe-stack"="inline-asm" {
entry:
  %x2 = alloca <4 x i32>
  store <4 x i32> splat (i32 0), ptr %x2
  %x3 = alloca i1
  store i1 false, ptr %x3
  %x8 = alloca i32
  store i32 0, ptr %x8
  %x20 = alloca i64
  store i64 0, ptr %x20
  %x21 = alloca i32
  store i32 0, ptr %x21
  %x23 = alloca i64
  store i64 0, ptr %x23
  %x27 = alloca i32
  store i32 0, ptr %x27
  %x29 = alloca <4 x i1>
  store <4 x i1> splat (i1 false), ptr %x29
  %x37 = alloca i64
  store i64 0, ptr %x37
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
  store <4 x i1> splat (i1 false), ptr %x29
  store i64 0, ptr %x37
  %t7 = insertelement <4 x i32> poison, i32 0, i32 0
  %t8 = shufflevector <4 x i32> %t7, <4 x i32> poison, <4 x i32> splat (i32 0)
  store <4 x i32> %t8, ptr %x2
  %t9 = insertelement <4 x i32> poison, i32 0, i32 0
  %t10 = shufflevector <4 x i32> %t9, <4 x i32> poison, <4 x i32> splat (i32 0)
  %t11 = getelementptr i8, ptr %context, i64 3072
  %t12 = load ptr, ptr %t11, align 1
  %t13 = getelementptr i8, ptr %t12, i64 8
  %t14 = load i64, ptr %t13, align 1
  store i64 %t14, ptr %x20
  %t15 = getelementptr i8, ptr %context, i64 3072
  %t16 = load ptr, ptr %t15, align 1
  %t17 = getelementptr i8, ptr %t16, i64 24
  %t18 = load i32, ptr %t17, align 1
  store i32 %t18, ptr %x21
  %t19 = getelementptr i8, ptr %context, i64 3072
  %t20 = load ptr, ptr %t19, align 1
  %t21 = getelementptr i8, ptr %t20, i64 16
  %t22 = load i64, ptr %t21, align 1
  store i64 %t22, ptr %x23
  %t23 = getelementptr i8, ptr %context, i64 3072
  %t24 = load ptr, ptr %t23, align 1
  %t25 = getelementptr i8, ptr %t24, i64 0
  %t26 = load i32, ptr %t25, align 1
  store i32 %t26, ptr %x27
  %t27 = insertelement <4 x i1> poison, i1 true, i32 0
  %t28 = shufflevector <4 x i1> %t27, <4 x i1> poison, <4 x i32> splat (i32 0)
  store <4 x i1> %t28, ptr %x29
  br label %block1
block1:
  store i32 0, ptr %x8
  %t29 = sext i32 0 to i64
  %t30 = load i32, ptr %x27
  %t31 = sext i32 %t30 to i64
  %t32 = sub i64 %t31, %t29
  %t33 = add i64 %t32, 0
  %t34 = call i64 @llvm.smax.i64(i64 %t33, i64 1)
  store i64 %t34, ptr %x37
  %t35 = load <4 x i1>, ptr %x29
  br label %block2
block2:
  store i1 false, ptr %x3
  %t36 = load i64, ptr %x37
  %t37 = call i64 @llvm.smin.i64(i64 %t36, i64 4)
  %t38 = trunc i64 %t37 to i32
  %t39 = insertelement <4 x i32> poison, i32 0, i32 0
  %t40 = shufflevector <4 x i32> %t39, <4 x i32> poison, <4 x i32> splat (i32 0)
  %t41 = add <4 x i32> %t40, <i32 0, i32 1, i32 2, i32 3>
  %t42 = insertelement <4 x i32> poison, i32 %t38, i32 0
  %t43 = shufflevector <4 x i32> %t42, <4 x i32> poison, <4 x i32> splat (i32 0)
  %t44 = icmp slt <4 x i32> %t41, %t43
  %t45 = load i32, ptr %x21
  %t46 = load i64, ptr %x20
  %t47 = inttoptr i64 %t46 to ptr
  %t48 = getelementptr i8, ptr %t47, i64 16
  %t49 = getelementptr i32, ptr %t48, i32 %t45
  %t50 = load i32, ptr %t49, align 1
  %t51 = load i32, ptr %x8
  %t52 = inttoptr i64 %t46 to ptr
  %t53 = getelementptr i8, ptr %t52, i64 16
  %t54 = getelementptr i32, ptr %t53, i32 %t51
  %t55 = call <4 x i32> @llvm.masked.load.v4i32.p0(ptr %t54, <4 x i1> %t44, <4 x i32> splat (i32 0))
  %t56 = freeze <4 x i32> %t55
  %t57 = mul i32 %t51, 3
  %t58 = insertelement <4 x i32> poison, i32 %t57, i32 0
  %t59 = shufflevector <4 x i32> %t58, <4 x i32> poison, <4 x i32> splat (i32 0)
  %t60 = add <4 x i32> %t59, <i32 0, i32 3, i32 6, i32 9>
  %t61 = inttoptr i64 %t46 to ptr
  %t62 = getelementptr i8, ptr %t61, i64 16
  %t63 = getelementptr i32, ptr %t62, <4 x i32> %t60
  %t64 = inttoptr i64 %t46 to ptr
  %t65 = getelementptr i8, ptr %t64, i64 16
  %t66 = getelementptr i32, ptr %t65, i32 %t57
  %t67 = shufflevector <4 x i1> %t44, <4 x i1> splat (i1 false), <16 x i32> <i32 0, i32 4, i32 4, i32 1, i32 4, i32 4, i32 2, i32 4, i32 4, i32 3, i32 4, i32 4, i32 4, i32 4, i32 4, i32 4>
  %t68 = call <16 x i32> @llvm.masked.load.v16i32.p0(ptr %t66, <16 x i1> %t67, <16 x i32> splat (i32 0))
  %t69 = freeze <16 x i32> %t68
  %t70 = shufflevector <16 x i32> %t69, <16 x i32> %t69, <4 x i32> <i32 0, i32 3, i32 6, i32 9>
  %t71 = insertelement <4 x i32> poison, i32 %t51, i32 0
  %t72 = shufflevector <4 x i32> %t71, <4 x i32> poison, <4 x i32> splat (i32 0)
  %t73 = add <4 x i32> %t72, <i32 0, i32 1, i32 2, i32 3>
  %t74 = insertelement <4 x i32> poison, i32 %t45, i32 0
  %t75 = shufflevector <4 x i32> %t74, <4 x i32> poison, <4 x i32> splat (i32 0)
  %t76 = call <4 x i32> @llvm.smin.v4i32(<4 x i32> %t73, <4 x i32> %t75)
  %t77 = inttoptr i64 %t46 to ptr
  %t78 = getelementptr i8, ptr %t77, i64 16
  %t79 = getelementptr i32, ptr %t78, <4 x i32> %t76
  %t80 = extractelement <4 x i32> %t76, i32 0
  %t81 = insertelement <4 x i32> poison, i32 %t80, i32 0
  %t82 = shufflevector <4 x i32> %t81, <4 x i32> poison, <4 x i32> splat (i32 0)
  %t83 = sub <4 x i32> %t76, <i32 0, i32 1, i32 2, i32 3>
  %t84 = icmp ne <4 x i32> %t83, %t82
  %t85 = and <4 x i1> %t84, %t44
  %t86 = bitcast <4 x i1> %t85 to i4
  %t87 = zext i4 %t86 to i64
  %t88 = add i32 %t80, 0
  %t89 = icmp eq i64 %t87, 0
  %t90 = inttoptr i64 %t46 to ptr
  %t91 = getelementptr i8, ptr %t90, i64 16
  %t92 = getelementptr i32, ptr %t91, i32 %t88
  br i1 %t89, label %t93, label %t94, !prof !{!"branch_weights", i32 100000, i32 1}
t93:
  %t96 = call <4 x i32> @llvm.masked.load.v4i32.p0(ptr %t92, <4 x i1> %t44, <4 x i32> splat (i32 0))
  %t97 = freeze <4 x i32> %t96
  br label %t98
t98:
  br label %t95
t94:
  %t99 = call <4 x i32> @llvm.masked.gather.v4i32.v4p0(<4 x ptr> %t79, <4 x i1> %t44, <4 x i32> splat (i32 0))
  br label %t100
t100:
  br label %t95
t95:
  %t101 = phi <4 x i32> [%t97, %t98], [%t99, %t100]
  %t102 = inttoptr i64 %t46 to ptr
  %t103 = getelementptr i8, ptr %t102, i64 16
  %t104 = getelementptr i32, ptr %t103, <4 x i32> %t56
  %t105 = call <4 x i32> @llvm.masked.gather.v4i32.v4p0(<4 x ptr> %t104, <4 x i1> %t44, <4 x i32> splat (i32 0))
  %t106 = insertelement <4 x i32> poison, i32 %t50, i32 0
  %t107 = shufflevector <4 x i32> %t106, <4 x i32> poison, <4 x i32> splat (i32 0)
  %t108 = add <4 x i32> %t107, %t70
  %t109 = add <4 x i32> %t101, %t105
  %t110 = add <4 x i32> %t108, %t109
  %t111 = load i64, ptr %x23
  %t112 = inttoptr i64 %t111 to ptr
  %t113 = getelementptr i8, ptr %t112, i64 16
  %t114 = getelementptr i32, ptr %t113, <4 x i32> %t56
  call void @llvm.masked.scatter.v4i32.v4p0(<4 x i32> %t110, <4 x ptr> %t114, <4 x i1> %t44)
  %t115 = or <4 x i1> splat (i1 false), %t44
  br label %block3
block3:
  %t116 = load i32, ptr %x8
  %t117 = add i32 %t116, 1
  %t118 = insertelement <4 x i32> poison, i32 %t117, i32 0
  %t119 = shufflevector <4 x i32> %t118, <4 x i32> poison, <4 x i32> splat (i32 0)
  %t120 = add <4 x i32> %t119, <i32 0, i32 1, i32 2, i32 3>
  %t121 = load i32, ptr %x27
  %t122 = insertelement <4 x i32> poison, i32 %t121, i32 0
  %t123 = shufflevector <4 x i32> %t122, <4 x i32> poison, <4 x i32> splat (i32 0)
  %t124 = icmp slt <4 x i32> %t120, %t123
  br label %block4
block4:
  %t125 = load i1, ptr %x3
  br i1 %t125, label %block5, label %block6, !prof !{!"branch_weights", i32 1, i32 100000}
block5:
  %t126 = load <4 x i32>, ptr %x2
  %t127 = call i32 @llvm.vector.reduce.add.v4i32(<4 x i32> %t126)
  %t128 = load i32, ptr %x8
  %t129 = sext i32 %t128 to i64
  %t130 = getelementptr i8, ptr %context, i64 3208
  store i64 %t129, ptr %t130, align 1
  %t131 = sext i32 %t127 to i64
  %t132 = getelementptr i8, ptr %context, i64 3216
  store i64 %t131, ptr %t132, align 1
  ret void
block6:
  %t133 = load i64, ptr %x37
  %t134 = icmp slt i64 4, %t133
  br i1 %t134, label %block7, label %block8
block7:
  %t135 = load i64, ptr %x37
  %t136 = sub i64 %t135, 4
  store i64 %t136, ptr %x37
  %t137 = trunc i64 4 to i32
  %t138 = load i32, ptr %x8
  %t139 = add i32 %t138, %t137
  store i32 %t139, ptr %x8
  %t140 = load volatile i8, ptr %poll
  %t141 = and i8 %t140, 1
  %t142 = icmp ne i8 %t141, 0
  br i1 %t142, label %t143, label %t144, !prof !{!"branch_weights", i32 1, i32 100000}
t143:
  %t145 = getelementptr i8, ptr %context, i64 3104
  %t146 = load ptr, ptr %t145, align 1
  %t147 = load i64, ptr %x20
  %t148 = getelementptr i8, ptr %t146, i64 8
  store i64 %t147, ptr %t148, align 1
  %t149 = load i64, ptr %x23
  %t150 = getelementptr i8, ptr %t146, i64 16
  store i64 %t149, ptr %t150, align 1
  %t151 = getelementptr i8, ptr %context, i64 3176
  store i64 1, ptr %t151, align 1
  call void asm sideeffect "call *3088(%rdi)", "{rdi},~{flags},~{memory}"(ptr %context)
  %t152 = load i64, ptr %t148, align 1
  store i64 %t152, ptr %x20
  %t153 = load i64, ptr %t150, align 1
  store i64 %t153, ptr %x23
  br label %t144
t144:
  br label %block2
block8:
  %t154 = load <4 x i32>, ptr %x2
  %t155 = call i32 @llvm.vector.reduce.add.v4i32(<4 x i32> %t154)
  %t156 = load i32, ptr %x8
  %t157 = sext i32 %t156 to i64
  %t158 = getelementptr i8, ptr %context, i64 3208
  store i64 %t157, ptr %t158, align 1
  %t159 = sext i32 %t155 to i64
  %t160 = getelementptr i8, ptr %context, i64 3216
  store i64 %t159, ptr %t160, align 1
  ret void
}
