import java.util.Arrays;
import java.util.Random;
import org.ejml.concurrency.EjmlConcurrency;
import org.ejml.data.DMatrixRMaj;
import org.ejml.dense.row.CommonOps_MT_DDRM;
import org.ejml.dense.row.RandomMatrices_DDRM;

/** EJML's threaded products, which all go through one helper in its own pool. */
public class Products {
    public static void main(String[] args) {
        EjmlConcurrency.setMaxThreads(3);
        Random random = new Random(1);
        DMatrixRMaj a = RandomMatrices_DDRM.rectangle(203, 203, random), b = RandomMatrices_DDRM.rectangle(203, 203, random);
        for (int round = 0; round < 3; round++) {
            DMatrixRMaj[] products = {
                CommonOps_MT_DDRM.mult(a, b, null), CommonOps_MT_DDRM.mult(0.3, a, b, null),
                CommonOps_MT_DDRM.multTransA(a, b, null), CommonOps_MT_DDRM.multTransB(a, b, null),
            };
            for (DMatrixRMaj product : products) System.out.println(Arrays.hashCode(product.data));
        }
    }
}
