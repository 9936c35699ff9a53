import java.awt.image.BufferedImage;
import java.io.File;
import java.io.IOException;
import java.util.Arrays;
import java.util.stream.IntStream;
import javax.imageio.ImageIO;

/** Renders a Julia set to a PNG file, with 16 samples for each pixel. Plain Java, which knows nothing of Sunda. */
public final class Picture {
    private static final int WIDTH = 1600, HEIGHT = 1000, SAMPLES = 4, MOST_STEPS = 400;

    private Picture() {}

    /** From 0 for a point that escapes at once, to 1 for one that stays. */
    private static float depth(float x, float y) {
        int steps = 0;
        for (; steps < MOST_STEPS && x * x + y * y < 4; steps++) {
            float next = x * x - y * y - 0.7269f;
            y = 2 * x * y + 0.1889f;
            x = next;
        }
        return (float) Math.sqrt(steps / (float) MOST_STEPS);
    }

    private static int colour(int column, int row) {
        float sum = 0, scale = 3.2f / (WIDTH * SAMPLES);
        for (int sample = 0; sample < SAMPLES * SAMPLES; sample++) {
            sum += depth(((column - WIDTH / 2) * SAMPLES + sample % SAMPLES) * scale,
                    ((row - HEIGHT / 2) * SAMPLES + sample / SAMPLES) * scale);
        }
        float t = sum / (SAMPLES * SAMPLES);
        return (int) (255 * t * t * t) << 16 | (int) (235 * t * t) << 8 | (int) (255 * t * (2.2f - 1.8f * t));
    }

    public static void main(String[] args) throws IOException {
        int[] pixels = IntStream.range(0, WIDTH * HEIGHT).parallel().map(i -> colour(i % WIDTH, i / WIDTH)).toArray();
        BufferedImage image = new BufferedImage(WIDTH, HEIGHT, BufferedImage.TYPE_INT_RGB);
        image.setRGB(0, 0, WIDTH, HEIGHT, pixels, 0, WIDTH);
        File file = new File(args.length > 0 ? args[0] : "picture.png");
        ImageIO.write(image, "png", file);
        System.out.println("Wrote " + file + ", whose pixels have the hash " + Arrays.hashCode(pixels));
    }
}
