package sunda.jfr;

import jdk.jfr.Category;
import jdk.jfr.Description;
import jdk.jfr.Event;
import jdk.jfr.Label;
import jdk.jfr.Name;
import jdk.jfr.StackTrace;
import jdk.jfr.Timespan;

/** Sunda's events for the JDK's Flight Recorder. The agent defines these classes only in a JVM in which that has started. */
final class Events {
    private Events() {}

    @Name("sunda.Compilation")
    @Label("Kernel Compilation")
    @Description("A kernel has been compiled, has come from the cache, or has been refused")
    @Category("Sunda")
    @StackTrace(false)
    static final class Compilation extends Event {
        @Label("Source")
        String source;
        @Label("Device")
        String device;
        @Label("Outcome")
        @Description("compiled, cached or refused")
        String outcome;
        @Label("Reason")
        String reason;
        @Label("Processor Time")
        @Timespan
        long processorTime;
    }

    @Name("sunda.Choice")
    @Label("Kernel Choice")
    @Description("A kernel has been taken into use, or has lost its race")
    @Category("Sunda")
    @StackTrace(false)
    static final class Choice extends Event {
        @Label("Source")
        String source;
        @Label("Device")
        String device;
        @Label("Kernel Is Used")
        boolean used;
        @Label("Gain")
        @Description("How many times as fast as Java the kernel was, if that is known")
        double gain;
    }

    @Name("sunda.Exit")
    @Label("Kernel Exit")
    @Description("An element has left its kernel. For each place there is an event the first time, the second, the fourth, and so on.")
    @Category("Sunda")
    static final class Exit extends Event {
        @Label("Source")
        String source;
        @Label("Reason")
        String reason;
        @Label("Count")
        @Description("How often elements have left there since the recorder started")
        long count;
    }

    private static void compilation(String source, String device, String outcome, String reason, long processorTime) {
        Compilation event = new Compilation();
        event.source = source;
        event.device = device;
        event.outcome = outcome;
        event.reason = reason;
        event.processorTime = processorTime;
        event.commit();
    }

    private static void choice(String source, String device, boolean used, double gain) {
        Choice event = new Choice();
        event.source = source;
        event.device = device;
        event.used = used;
        event.gain = gain;
        event.commit();
    }

    private static void exit(String source, String reason, long count) {
        Exit event = new Exit();
        event.source = source;
        event.reason = reason;
        event.count = count;
        event.commit();
    }
}
