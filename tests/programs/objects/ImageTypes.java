// expect: kernels=3 cpu-only
import java.awt.image.BufferedImage;
import java.util.stream.IntStream;

/** The common types of image, each of which has a raster and a colour model of its own. */
public class ImageTypes {
    public static void main(String[] args) {
        int width = 67, height = 41;
        BufferedImage bgr = filled(width, height, BufferedImage.TYPE_3BYTE_BGR);
        BufferedImage abgr = filled(width, height, BufferedImage.TYPE_4BYTE_ABGR);
        BufferedImage grey = filled(width, height, BufferedImage.TYPE_BYTE_GRAY);
        for (int round = 0; round < 6; round++) {
            IntStream.range(0, height).parallel().forEach(y -> {
                for (int x = 1; x < width; x++) abgr.setRGB(x, y, bgr.getRGB(x - 1, y) + abgr.getRGB(x, y));
            });
            IntStream.range(0, height).parallel().forEach(y -> {
                for (int x = 0; x < width; x++) bgr.setRGB(x, y, 3 * grey.getRGB(x, y));
            });
            IntStream.range(0, height).parallel().forEach(y -> {
                for (int x = 0; x < width; x++) grey.setRGB(x, y, abgr.getRGB(x, y));
            });
        }
        for (BufferedImage image : new BufferedImage[] {bgr, abgr, grey}) {
            Show.digest("pixels", image.getRGB(0, 0, width, height, null, 0, width));
        }
    }

    static BufferedImage filled(int width, int height, int type) {
        BufferedImage image = new BufferedImage(width, height, type);
        for (int i = 0; i < width * height; i++) image.setRGB(i % width, i / width, i * 0x9e3779b9);
        return image;
    }
}
