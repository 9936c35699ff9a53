import java.util.stream.IntStream;

/** Switches over types and records, with guards and null. */
public class Patterns {
    sealed interface Shape permits Circle, Box, Dot {}

    record Circle(double radius) implements Shape {}

    record Box(int width, int height) implements Shape {}

    enum Dot implements Shape { SMALL }

    static double area(Shape shape) {
        return switch (shape) {
            case null -> -1;
            case Circle(double radius) -> 3 * radius * radius;
            case Box box when box.width() == box.height() -> 0.5 * box.width();
            case Box(int width, int height) -> width * height;
            case Dot dot -> dot.ordinal();
        };
    }

    static Shape shape(int i) {
        return i % 11 == 0 ? null : i % 3 == 0 ? new Circle(i) : i % 3 == 1 ? new Box(i % 5, i % 7) : Dot.SMALL;
    }

    public static void main(String[] args) {
        Shape[] shapes = IntStream.range(0, 50_003).mapToObj(Patterns::shape).toArray(Shape[]::new);
        System.out.println(IntStream.range(0, shapes.length).parallel().mapToDouble(i -> area(shapes[i])).sum());
        System.out.println(IntStream.range(0, shapes.length).parallel().mapToDouble(i -> area(shape(i))).sum());
    }
}
