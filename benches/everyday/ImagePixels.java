import java.awt.image.BufferedImage;
import java.util.stream.IntStream;

/** getRGB and setRGB on a TYPE_INT_ARGB image. */
public class ImagePixels {
    public static void main(String[] args) {
        int w = 1200, h = 800;
        BufferedImage a = new BufferedImage(w, h, BufferedImage.TYPE_INT_ARGB), b = new BufferedImage(w, h, BufferedImage.TYPE_INT_ARGB);
        for (int i = 0; i < w * h; i++) a.setRGB(i % w, i / w, i * 0x9e3779b9);
        for (int round = 0; round < 24; round++) {
            BufferedImage from = round % 2 == 0 ? a : b, to = round % 2 == 0 ? b : a;
            IntStream.range(1, h - 1).parallel().forEach(y -> {
                for (int x = 1; x < w - 1; x++) {
                    int mixed = 0;
                    for (int v = -1; v <= 1; v++)
                        for (int u = -1; u <= 1; u++) mixed += from.getRGB(x + u, y + v) >>> 3 & 0x1f1f1f1f;
                    to.setRGB(x, y, mixed);
                }
            });
        }
        System.out.println(java.util.Arrays.hashCode(a.getRGB(0, 0, w, h, null, 0, w)));
    }
}
