// expect: kernels=4
import java.nio.ByteBuffer;
import java.nio.ByteOrder;
import java.util.ArrayList;
import java.util.BitSet;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.SplittableRandom;
import java.util.stream.IntStream;

/** The JDK classes that numeric code leans on: boxes, lists, maps, strings, buffers, seeded random numbers. */
public class Library {
    public static void main(String[] args) {
        int n = 100_003;
        List<Double> weights = new ArrayList<>();
        Map<Integer, Float> prices = new HashMap<>();
        BitSet marked = new BitSet();
        String[] texts = new String[n];
        for (int i = 0; i < n; i++) {
            weights.add(i * 0.5);
            if (i % 3 != 0) prices.put(i, i / 7f);
            marked.set(i, Show.mix(i) % 4 == 0);
            texts[i] = (i % 5 == 0 ? "\u03c0=" : "pi=") + Show.mix(i) % 100_000;
        }
        System.out.println(IntStream.range(0, n).parallel().mapToDouble(i -> marked.get(i) ? weights.get(i) * weights.get(weights.size() - 1 - i) : 0).sum());
        System.out.println(IntStream.range(0, n).parallel().mapToDouble(i -> prices.getOrDefault(i, 0f)).sum());
        System.out.println(IntStream.range(0, n).parallel().filter(i -> Integer.valueOf(i % 100) == Integer.valueOf(i % 100)).count());
        System.out.println(IntStream.range(0, n).parallel().mapToLong(i -> {
            String text = texts[i];
            return text.charAt(0) + text.length() + text.indexOf('7') + (text.equals(texts[n - 1 - i]) ? 9 : 0);
        }).sum());
        for (ByteBuffer buffer : List.of(ByteBuffer.allocate(4 * n + 1), ByteBuffer.allocateDirect(4 * n + 1).order(ByteOrder.LITTLE_ENDIAN))) {
            IntStream.range(0, n).parallel().forEach(i -> buffer.putFloat(4 * i + 1, buffer.get(4 * i + 2) + i / 3f));
            System.out.println(buffer.hashCode());
        }
        System.out.println(IntStream.range(0, n).parallel().mapToDouble(i -> {
            SplittableRandom random = new SplittableRandom(i);
            double walk = 0;
            for (int step = 0; step < 20; step++) walk += random.nextDouble() - 0.5;
            return walk;
        }).sum());
    }
}
