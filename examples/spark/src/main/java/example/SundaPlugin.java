package example;

import java.util.Map;
import org.apache.spark.api.plugin.DriverPlugin;
import org.apache.spark.api.plugin.ExecutorPlugin;
import org.apache.spark.api.plugin.PluginContext;
import org.apache.spark.api.plugin.SparkPlugin;
import sunda.Sunda;

/** Starts Sunda in each executor, from the jar that Spark has sent it. No flag could name that jar, since it comes after the JVM's start. */
public final class SundaPlugin implements SparkPlugin {
    @Override
    public DriverPlugin driverPlugin() {
        return null;
    }

    @Override
    public ExecutorPlugin executorPlugin() {
        return new ExecutorPlugin() {
            @Override
            public void init(PluginContext context, Map<String, String> fromDriver) {
                Sunda.start(context.conf().get("spark.sunda.options", ""));
            }
        };
    }
}
