import java.util.Random;
import org.ejml.data.DMatrixRMaj;
import org.ejml.dense.row.CommonOps_MT_DDRM;
import org.ejml.dense.row.RandomMatrices_DDRM;

/** EJML's three threaded dense products, from its unmodified jar. */
final class Products implements Workload {
    private static final int N = 600;
    private final Random random = new Random(1);
    private final DMatrixRMaj a = RandomMatrices_DDRM.rectangle(N, N, random), b = RandomMatrices_DDRM.rectangle(N, N, random);
    private final DMatrixRMaj plain = new DMatrixRMaj(N, N), left = new DMatrixRMaj(N, N), right = new DMatrixRMaj(N, N);

    @Override public void run() {
        CommonOps_MT_DDRM.mult(a, b, plain);
        CommonOps_MT_DDRM.multTransA(a, b, left);
        CommonOps_MT_DDRM.multTransB(a, b, right);
    }

    @Override public long checksum() { return Data.digest(plain.data, left.data, right.data); }
}
