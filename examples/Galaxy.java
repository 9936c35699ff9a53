import java.util.Arrays;
import java.util.Random;
import java.util.stream.IntStream;

/** Stars that pull on each other. Plain Java, which knows nothing of Sunda. */
public final class Galaxy {
    record Star(float x, float y, float z, float mass) {}

    private static final int STARS = 8192, STEPS = 60;
    private static final float STEP = 1e-5f;

    public static void main(String[] args) {
        Random random = new Random(42);
        Star[] stars = new Star[STARS];
        Arrays.setAll(stars, i -> new Star(random.nextFloat(), random.nextFloat(), random.nextFloat(), random.nextFloat()));
        float[][] velocity = new float[3][STARS];

        for (int step = 0; step < STEPS; step++) {
            IntStream.range(0, stars.length).parallel().forEach(i -> {
                Star star = stars[i];
                float ax = 0, ay = 0, az = 0;
                for (Star other : stars) {
                    float dx = other.x() - star.x(), dy = other.y() - star.y(), dz = other.z() - star.z();
                    float squared = dx * dx + dy * dy + dz * dz + 0.01f;
                    float pull = other.mass() / (squared * (float) Math.sqrt(squared));
                    ax += dx * pull;
                    ay += dy * pull;
                    az += dz * pull;
                }
                if (Float.isNaN(ax)) {
                    throw new IllegalStateException("star " + i + " has left the universe");
                }
                velocity[0][i] += ax * STEP;
                velocity[1][i] += ay * STEP;
                velocity[2][i] += az * STEP;
            });
            Arrays.setAll(stars, i -> new Star(stars[i].x() + velocity[0][i] * STEP, stars[i].y() + velocity[1][i] * STEP,
                    stars[i].z() + velocity[2][i] * STEP, stars[i].mass()));
        }
        System.out.println("first star: " + stars[0]);
        System.out.println("hash of all velocities: " + Arrays.deepHashCode(velocity));
    }
}
