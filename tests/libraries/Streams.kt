import java.util.stream.IntStream
import kotlin.math.sqrt

data class Point(val x: Double, val y: Double) {
    operator fun times(k: Double) = Point(x * k, y * k)

    val length get() = sqrt(x * x + y * y)
}

/** A captured variable, ranges, null checks, a data class and a list. */
fun main() {
    val n = 50_003
    var scale = 1.0
    scale += 0.5
    val out = DoubleArray(n)
    IntStream.range(0, n).parallel().forEach { i -> for (k in 0 until 9 step 2) out[i] += scale * (i xor k) }
    println(out.contentHashCode())
    val points = ArrayList<Point?>((0 until n).map { if (it % 7 == 0) null else Point(it / 3.0, 1.0) })
    println(points.parallelStream().mapToDouble { it?.times(scale)?.length ?: 0.0 }.sum())
    println(IntStream.range(0, n).parallel().filter { i -> when (i % 5) { 0, 1 -> i.coerceIn(9, 900) > 99; else -> false } }.count())
}
