import com.aparapi.Kernel;
import com.aparapi.device.OpenCLDevice;

/** The first OpenCL device. As a program, it prints the name of its runtime. */
public final class FirstDevice {
    private static final OpenCLDevice DEVICE = OpenCLDevice.listDevices(null).get(0);

    private FirstDevice() {}

    /** Aparapi would go on with Java's threads where it cannot use the device. */
    static void run(Kernel kernel, int items) {
        kernel.execute(DEVICE.createRange(items));
        if (!kernel.isRunningCL()) throw new IllegalStateException("the kernel did not run on OpenCL");
    }

    public static void main(String[] args) {
        System.out.print(DEVICE.getOpenCLPlatform().getName());
    }
}
