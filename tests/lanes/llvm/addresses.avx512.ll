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
  %t56 = mul i32 %t51, 3
  %t57 = insertelement <4 x i32> poison, i32 %t56, i32 0
  %t58 = shufflevector <4 x i32> %t57, <4 x i32> poison, <4 x i32> splat (i32 0)
  %t59 = add <4 x i32> %t58, <i32 0, i32 3, i32 6, i32 9>
  %t60 = inttoptr i64 %t46 to ptr
  %t61 = getelementptr i8, ptr %t60, i64 16
  %t62 = getelementptr i32, ptr %t61, <4 x i32> %t59
  %t63 = inttoptr i64 %t46 to ptr
  %t64 = getelementptr i8, ptr %t63, i64 16
  %t65 = getelementptr i32, ptr %t64, i32 %t56
  %t66 = shufflevector <4 x i1> %t44, <4 x i1> splat (i1 false), <16 x i32> <i32 0, i32 4, i32 4, i32 1, i32 4, i32 4, i32 2, i32 4, i32 4, i32 3, i32 4, i32 4, i32 4, i32 4, i32 4, i32 4>
  %t67 = call <16 x i32> @llvm.masked.load.v16i32.p0(ptr %t65, <16 x i1> %t66, <16 x i32> splat (i32 0))
  %t68 = shufflevector <16 x i32> %t67, <16 x i32> %t67, <4 x i32> <i32 0, i32 3, i32 6, i32 9>
  %t69 = insertelement <4 x i32> poison, i32 %t51, i32 0
  %t70 = shufflevector <4 x i32> %t69, <4 x i32> poison, <4 x i32> splat (i32 0)
  %t71 = add <4 x i32> %t70, <i32 0, i32 1, i32 2, i32 3>
  %t72 = insertelement <4 x i32> poison, i32 %t45, i32 0
  %t73 = shufflevector <4 x i32> %t72, <4 x i32> poison, <4 x i32> splat (i32 0)
  %t74 = call <4 x i32> @llvm.smin.v4i32(<4 x i32> %t71, <4 x i32> %t73)
  %t75 = inttoptr i64 %t46 to ptr
  %t76 = getelementptr i8, ptr %t75, i64 16
  %t77 = getelementptr i32, ptr %t76, <4 x i32> %t74
  %t78 = extractelement <4 x i32> %t74, i32 0
  %t79 = insertelement <4 x i32> poison, i32 %t78, i32 0
  %t80 = shufflevector <4 x i32> %t79, <4 x i32> poison, <4 x i32> splat (i32 0)
  %t81 = sub <4 x i32> %t74, <i32 0, i32 1, i32 2, i32 3>
  %t82 = icmp ne <4 x i32> %t81, %t80
  %t83 = and <4 x i1> %t82, %t44
  %t84 = bitcast <4 x i1> %t83 to i4
  %t85 = zext i4 %t84 to i64
  %t86 = add i32 %t78, 0
  %t87 = icmp eq i64 %t85, 0
  %t88 = inttoptr i64 %t46 to ptr
  %t89 = getelementptr i8, ptr %t88, i64 16
  %t90 = getelementptr i32, ptr %t89, i32 %t86
  br i1 %t87, label %t91, label %t92, !prof !{!"branch_weights", i32 100000, i32 1}
t91:
  %t94 = call <4 x i32> @llvm.masked.load.v4i32.p0(ptr %t90, <4 x i1> %t44, <4 x i32> splat (i32 0))
  br label %t95
t95:
  br label %t93
t92:
  %t96 = call <4 x i32> @llvm.masked.gather.v4i32.v4p0(<4 x ptr> %t77, <4 x i1> %t44, <4 x i32> splat (i32 0))
  br label %t97
t97:
  br label %t93
t93:
  %t98 = phi <4 x i32> [%t94, %t95], [%t96, %t97]
  %t99 = inttoptr i64 %t46 to ptr
  %t100 = getelementptr i8, ptr %t99, i64 16
  %t101 = getelementptr i32, ptr %t100, <4 x i32> %t55
  %t102 = call <4 x i32> @llvm.masked.gather.v4i32.v4p0(<4 x ptr> %t101, <4 x i1> %t44, <4 x i32> splat (i32 0))
  %t103 = insertelement <4 x i32> poison, i32 %t50, i32 0
  %t104 = shufflevector <4 x i32> %t103, <4 x i32> poison, <4 x i32> splat (i32 0)
  %t105 = add <4 x i32> %t104, %t68
  %t106 = add <4 x i32> %t98, %t102
  %t107 = add <4 x i32> %t105, %t106
  %t108 = load i64, ptr %x23
  %t109 = inttoptr i64 %t108 to ptr
  %t110 = getelementptr i8, ptr %t109, i64 16
  %t111 = getelementptr i32, ptr %t110, <4 x i32> %t55
  call void @llvm.masked.scatter.v4i32.v4p0(<4 x i32> %t107, <4 x ptr> %t111, <4 x i1> %t44)
  %t112 = or <4 x i1> splat (i1 false), %t44
  br label %block3
block3:
  %t113 = load i32, ptr %x8
  %t114 = add i32 %t113, 1
  %t115 = insertelement <4 x i32> poison, i32 %t114, i32 0
  %t116 = shufflevector <4 x i32> %t115, <4 x i32> poison, <4 x i32> splat (i32 0)
  %t117 = add <4 x i32> %t116, <i32 0, i32 1, i32 2, i32 3>
  %t118 = load i32, ptr %x27
  %t119 = insertelement <4 x i32> poison, i32 %t118, i32 0
  %t120 = shufflevector <4 x i32> %t119, <4 x i32> poison, <4 x i32> splat (i32 0)
  %t121 = icmp slt <4 x i32> %t117, %t120
  br label %block4
block4:
  %t122 = load i1, ptr %x3
  br i1 %t122, label %block5, label %block6, !prof !{!"branch_weights", i32 1, i32 100000}
block5:
  %t123 = load <4 x i32>, ptr %x2
  %t124 = call i32 @llvm.vector.reduce.add.v4i32(<4 x i32> %t123)
  %t125 = load i32, ptr %x8
  %t126 = sext i32 %t125 to i64
  %t127 = getelementptr i8, ptr %context, i64 3208
  store i64 %t126, ptr %t127, align 1
  %t128 = sext i32 %t124 to i64
  %t129 = getelementptr i8, ptr %context, i64 3216
  store i64 %t128, ptr %t129, align 1
  ret void
block6:
  %t130 = load i64, ptr %x37
  %t131 = icmp slt i64 4, %t130
  br i1 %t131, label %block7, label %block8
block7:
  %t132 = load i64, ptr %x37
  %t133 = sub i64 %t132, 4
  store i64 %t133, ptr %x37
  %t134 = trunc i64 4 to i32
  %t135 = load i32, ptr %x8
  %t136 = add i32 %t135, %t134
  store i32 %t136, ptr %x8
  %t137 = load volatile i8, ptr %poll
  %t138 = and i8 %t137, 1
  %t139 = icmp ne i8 %t138, 0
  br i1 %t139, label %t140, label %t141, !prof !{!"branch_weights", i32 1, i32 100000}
t140:
  %t142 = getelementptr i8, ptr %context, i64 3104
  %t143 = load ptr, ptr %t142, align 1
  %t144 = load i64, ptr %x20
  %t145 = getelementptr i8, ptr %t143, i64 8
  store i64 %t144, ptr %t145, align 1
  %t146 = load i64, ptr %x23
  %t147 = getelementptr i8, ptr %t143, i64 16
  store i64 %t146, ptr %t147, align 1
  %t148 = getelementptr i8, ptr %context, i64 3176
  store i64 1, ptr %t148, align 1
  call void asm sideeffect "call *3088(%rdi)", "{rdi},~{flags},~{memory}"(ptr %context)
  %t149 = load i64, ptr %t145, align 1
  store i64 %t149, ptr %x20
  %t150 = load i64, ptr %t147, align 1
  store i64 %t150, ptr %x23
  br label %t141
t141:
  br label %block2
block8:
  %t151 = load <4 x i32>, ptr %x2
  %t152 = call i32 @llvm.vector.reduce.add.v4i32(<4 x i32> %t151)
  %t153 = load i32, ptr %x8
  %t154 = sext i32 %t153 to i64
  %t155 = getelementptr i8, ptr %context, i64 3208
  store i64 %t154, ptr %t155, align 1
  %t156 = sext i32 %t152 to i64
  %t157 = getelementptr i8, ptr %context, i64 3216
  store i64 %t156, ptr %t157, align 1
  ret void
}
