import java.util.stream.IntStream

/** A captured variable, a loop over a range, a case class in a match, and tail recursion. */
object Streams {
  final case class Point(x: Double, y: Double)

  @annotation.tailrec
  def gcd(a: Int, b: Int): Int = if (b == 0) a else gcd(b, a % b)

  def main(args: Array[String]): Unit = {
    val n = 50003
    val out = new Array[Double](n)
    IntStream.range(0, n).parallel().forEach { i =>
      var total = 0.0
      for (k <- 0 until 9) total += math.sqrt((i ^ k).toDouble)
      out(i) = total
    }
    println(java.util.Arrays.hashCode(out))
    println(IntStream.range(0, n).parallel().mapToDouble { i =>
      (if (i % 7 == 0) None else Some(Point(i / 3.0, 1))) match {
        case Some(Point(x, y)) => x * y
        case None => -1
      }
    }.sum())
    println(IntStream.range(0, n).parallel().map(gcd(_, 720720)).sum())
  }
}
