package example;

import java.util.ArrayList;
import java.util.Iterator;
import java.util.List;
import java.util.stream.IntStream;
import org.apache.spark.SparkConf;
import org.apache.spark.api.java.JavaSparkContext;

/** Prices call options along random paths. Spark spreads the strikes, and a parallel stream the paths of each. */
public final class Pricing {
    private static final int STRIKES = 64, PARTITIONS = 8, DAYS = 64;

    private Pricing() {}

    /** In cents, for a share that starts at 100. */
    private static long payoff(int path, float strike) {
        int random = (path + 1) * 0x9E3779B9;
        float price = 100;
        for (int day = 0; day < DAYS; day++) {
            random ^= random << 13;
            random ^= random >>> 17;
            random ^= random << 5;
            price *= 1 + random * (0.03f / Integer.MAX_VALUE);
        }
        return (int) (100 * Math.max(price - strike, 0));
    }

    private static Iterator<Double> prices(Iterator<Integer> strikes, int paths) {
        List<Double> prices = new ArrayList<>();
        while (strikes.hasNext()) {
            float strike = strikes.next();
            prices.add(IntStream.range(0, paths).parallel().mapToLong(path -> payoff(path, strike)).sum() / (100.0 * paths));
        }
        return prices.iterator();
    }

    public static void main(String[] args) {
        try (JavaSparkContext spark = new JavaSparkContext(new SparkConf().setAppName("pricing"))) {
            int paths = spark.getConf().getInt("spark.pricing.paths", 400_000);
            List<Integer> strikes = IntStream.range(70, 70 + STRIKES).boxed().toList();
            List<Double> prices = spark.parallelize(strikes, PARTITIONS).mapPartitions(some -> prices(some, paths)).collect();
            for (int i = 0; i < STRIKES; i += 10) {
                System.out.println("strike " + strikes.get(i) + ": " + prices.get(i));
            }
        }
    }
}
