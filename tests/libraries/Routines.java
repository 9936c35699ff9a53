import java.util.Arrays;
import java.util.List;
import java.util.Random;
import java.util.function.Supplier;
import org.apache.commons.math3.analysis.integration.RombergIntegrator;
import org.apache.commons.math3.analysis.integration.SimpsonIntegrator;
import org.apache.commons.math3.analysis.interpolation.LoessInterpolator;
import org.apache.commons.math3.analysis.interpolation.SplineInterpolator;
import org.apache.commons.math3.analysis.polynomials.PolynomialFunction;
import org.apache.commons.math3.linear.CholeskyDecomposition;
import org.apache.commons.math3.linear.EigenDecomposition;
import org.apache.commons.math3.linear.LUDecomposition;
import org.apache.commons.math3.linear.MatrixUtils;
import org.apache.commons.math3.linear.QRDecomposition;
import org.apache.commons.math3.linear.RealMatrix;
import org.apache.commons.math3.linear.SingularValueDecomposition;
import org.apache.commons.math3.ml.clustering.DBSCANClusterer;
import org.apache.commons.math3.ml.clustering.DoublePoint;
import org.apache.commons.math3.ml.clustering.KMeansPlusPlusClusterer;
import org.apache.commons.math3.ml.distance.EuclideanDistance;
import org.apache.commons.math3.random.MersenneTwister;
import org.apache.commons.math3.stat.StatUtils;
import org.apache.commons.math3.stat.correlation.KendallsCorrelation;
import org.apache.commons.math3.stat.correlation.PearsonsCorrelation;
import org.apache.commons.math3.stat.descriptive.DescriptiveStatistics;
import org.apache.commons.math3.stat.regression.OLSMultipleLinearRegression;
import org.apache.commons.math3.transform.DftNormalization;
import org.apache.commons.math3.transform.FastFourierTransformer;
import org.apache.commons.math3.transform.FastHadamardTransformer;
import org.apache.commons.math3.transform.TransformType;
import org.apache.commons.math3.util.MathArrays;
import org.ejml.data.DMatrixRMaj;
import org.ejml.dense.row.CommonOps_DDRM;
import org.ejml.dense.row.NormOps_DDRM;
import org.ejml.dense.row.SingularOps_DDRM;
import org.ejml.dense.row.factory.DecompositionFactory_DDRM;

/** A sample of Commons Math, whose class files are of Java 5, and of EJML's routines that use one thread. */
public class Routines {
    static final int N = 70;
    static final Random RANDOM = new Random(1);
    static final double[][] ROWS = new double[N][];
    static final double[] X = RANDOM.doubles(512).sorted().toArray(), Y = RANDOM.doubles(512).toArray();

    static void show(String name, Supplier<Object> routine) {
        System.out.println(name + " " + Arrays.deepHashCode(new Object[] {routine.get()}));
    }

    static void commonsMath() {
        RealMatrix a = MatrixUtils.createRealMatrix(ROWS), square = a.multiply(a.transpose());
        show("product", () -> square.add(a).scalarMultiply(0.3).getData());
        show("blocks", () -> new org.apache.commons.math3.linear.Array2DRowRealMatrix(ROWS).power(3).operate(ROWS[0]));
        show("lu", () -> new LUDecomposition(a).getSolver().getInverse().getData());
        show("qr", () -> new QRDecomposition(a).getSolver().solve(square).getData());
        show("cholesky", () -> new CholeskyDecomposition(square).getL().getData());
        show("eigen", () -> new EigenDecomposition(square).getV().getData());
        show("svd", () -> new SingularValueDecomposition(a).getU().getData());
        show("pearson", () -> new PearsonsCorrelation(ROWS).getCorrelationMatrix().getData());
        show("kendall", () -> new KendallsCorrelation().correlation(X, Y));
        show("moments", () -> new DescriptiveStatistics(Y).toString() + StatUtils.geometricMean(Y));
        show("arrays", () -> MathArrays.convolve(MathArrays.ebeDivide(X, Y), MathArrays.normalizeArray(Y, 3)));
        show("fourier", () -> new FastFourierTransformer(DftNormalization.UNITARY).transform(Y, TransformType.FORWARD));
        show("hadamard", () -> new FastHadamardTransformer().transform(Y, TransformType.INVERSE));
        show("spline", () -> new SplineInterpolator().interpolate(X, Y).value(0.5));
        show("loess", () -> new LoessInterpolator().smooth(X, Y));
        PolynomialFunction polynomial = new PolynomialFunction(ROWS[1]).multiply(new PolynomialFunction(ROWS[2]));
        show("simpson", () -> new SimpsonIntegrator().integrate(1 << 20, polynomial, 0, 1));
        show("romberg", () -> new RombergIntegrator().integrate(1 << 20, Math::sqrt, 1, 90));
        show("regression", () -> {
            OLSMultipleLinearRegression regression = new OLSMultipleLinearRegression();
            regression.newSampleData(ROWS[0], a.getSubMatrix(0, N - 1, 0, 20).getData());
            return regression.estimateRegressionParameters();
        });
        List<DoublePoint> points = Arrays.stream(ROWS).map(DoublePoint::new).toList();
        var means = new KMeansPlusPlusClusterer<DoublePoint>(20, 9, new EuclideanDistance(), new MersenneTwister(1));
        show("k-means", () -> means.cluster(points).stream().map(cluster -> cluster.getCenter().getPoint()).toArray());
        show("dbscan", () -> new DBSCANClusterer<DoublePoint>(3, 2).cluster(points).stream().map(it -> it.getPoints()).toList());
    }

    static void ejml() {
        DMatrixRMaj a = new DMatrixRMaj(ROWS), square = CommonOps_DDRM.multTransB(a, a, null), out = new DMatrixRMaj(N, N);
        show("products", () -> CommonOps_DDRM.mult(square, CommonOps_DDRM.multTransA(a, square, null), null).data);
        show("inverse", () -> CommonOps_DDRM.invert(a, out) ? out.data : null);
        show("solve", () -> CommonOps_DDRM.solve(a, square, out) ? out.data : null);
        show("determinant", () -> CommonOps_DDRM.det(a));
        show("elements", () -> CommonOps_DDRM.elementDiv(CommonOps_DDRM.elementExp(a, null), square, null).data);
        show("sums", () -> CommonOps_DDRM.kron(CommonOps_DDRM.sumCols(a, null), CommonOps_DDRM.maxRows(a, null), null).data);
        show("norms", () -> new double[] {NormOps_DDRM.normF(a), NormOps_DDRM.normP1(a), NormOps_DDRM.elementP(a, 3)});
        show("singular values", () -> SingularOps_DDRM.singularValues(a));
        var qr = DecompositionFactory_DDRM.qr();
        show("qr", () -> qr.decompose(a.copy()) ? qr.getQ(null, false).data : null);
        var cholesky = DecompositionFactory_DDRM.chol(true);
        show("cholesky", () -> cholesky.decompose(square.copy()) ? cholesky.getT(null).data : null);
        var eigen = DecompositionFactory_DDRM.eig(true, false);
        show("eigen", () -> eigen.decompose(a.copy()) ? eigen.getEigenvalue(3).real : null);
    }

    public static void main(String[] args) {
        Arrays.setAll(ROWS, row -> RANDOM.doubles(N).toArray());
        commonsMath();
        ejml();
    }
}
