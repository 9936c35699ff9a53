// expect: kernels=1
import java.util.function.IntUnaryOperator;
import java.util.stream.IntStream;

/** The compiler follows objects and values on the program's own stack. These would take it too deep, or too far. */
public class Tangles {
    static class Cell {
        int n;
        Cell next;

        Cell(int n, Cell next) { this.n = n; this.next = next; }
    }

    static Cell ring(int length) {
        Cell last = new Cell(0, null);
        last.next = new Cell(1, new Cell(2, length == 3 ? last : new Cell(3, new Cell(4, length == 5 ? last : tail(length, last)))));
        return last;
    }

    static Cell tail(int length, Cell last) {
        return new Cell(5, new Cell(6, length == 7 ? last : more(length == 11 ? last : new Cell(7, new Cell(8, last)))));
    }

    static Cell more(Cell next) { return new Cell(9, new Cell(10, new Cell(11, new Cell(12, next)))); }

    static final int[] data = IntStream.range(0, 5000).toArray();
    static final IntUnaryOperator TWICE = x -> 2 * x, NEXT = x -> x + 1;

    static IntUnaryOperator a(IntUnaryOperator f, int i) { return b(b(b(b(b(b(b(b(f, i), i), i), i), i), i), i), i); }
    static IntUnaryOperator b(IntUnaryOperator f, int i) { return c(c(c(c(c(c(c(c(f, i), i), i), i), i), i), i), i); }
    static IntUnaryOperator c(IntUnaryOperator f, int i) { return d(d(d(d(d(d(d(d(f, i), i), i), i), i), i), i), i); }
    static IntUnaryOperator d(IntUnaryOperator f, int i) { return e(e(e(e(e(e(e(f, i), i), i), i), i), i), i); }
    static IntUnaryOperator e(IntUnaryOperator f, int i) { return i != 7 ? f : NEXT; }

    static synchronized int locked(int x) { return x; }

    public static void main(String[] args) {
        // Where rings of 3, 5, 7, 11 and 13 meet, it takes 15,015 objects to stand for all of them.
        System.out.println(IntStream.range(0, data.length).parallel().map(i -> {
            Cell cell = switch (data[i] % 5) {
                case 0 -> ring(3);
                case 1 -> ring(5);
                case 2 -> ring(7);
                case 3 -> ring(11);
                default -> ring(13);
            };
            return cell.next.next.next.next.n;
        }).sum());
        System.out.println(IntStream.range(0, data.length).parallel().map(i -> locked(a(TWICE, i).applyAsInt(i))).sum());
        System.out.println(IntStream.range(0, data.length).parallel()
            .map(i -> data[i] < 0 ? new int[8][8][8][8][8][8][8][8][8][8].length : i).sum());
    }
}
