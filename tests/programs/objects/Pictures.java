// expect: same
import java.awt.Color;
import java.awt.image.BufferedImage;
import java.util.stream.IntStream;

/** Image code as people write it: getRGB, setRGB and Color. */
public class Pictures {
    public static void main(String[] args) {
        int width = 640, height = 480;
        BufferedImage source = new BufferedImage(width, height, BufferedImage.TYPE_INT_RGB);
        BufferedImage grey = new BufferedImage(width, height, BufferedImage.TYPE_INT_ARGB);
        IntStream.range(0, width * height).parallel().forEach(p -> source.setRGB(p % width, p / width, (int) Show.mix(p)));
        IntStream.range(0, height).parallel().forEach(y -> {
            for (int x = 0; x < width; x++) {
                Color colour = new Color(source.getRGB(x, y));
                int level = (int) (0.299 * colour.getRed() + 0.587 * colour.getGreen() + 0.114 * colour.getBlue());
                grey.setRGB(x, y, new Color(level, level, level).getRGB());
            }
        });
        Show.digest("grey", (Object) grey.getRGB(0, 0, width, height, null, 0, width));
    }
}
