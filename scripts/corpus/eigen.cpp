// Instantiates Eigen's reductions and its pivoting decompositions.
#include <Eigen/Dense>
#include <Eigen/Sparse>

template <class T> struct Uses {
  using Matrix = Eigen::Matrix<T, Eigen::Dynamic, Eigen::Dynamic>;
  using Vector = Eigen::Matrix<T, Eigen::Dynamic, 1>;
  static T least(const Vector &V, Eigen::Index *At) { return V.minCoeff(At); }
  static T largest(const Matrix &M, int *Row, int *Column) { return M.cwiseAbs().maxCoeff(Row, Column); }
  static Vector lu(const Matrix &M, const Vector &V) { return M.fullPivLu().solve(V) + M.partialPivLu().solve(V); }
  static Vector qr(const Matrix &M, const Vector &V) { return M.colPivHouseholderQr().solve(V) + M.ldlt().solve(V); }
  static Vector svd(const Matrix &M) { return M.jacobiSvd().singularValues(); }
  static Vector sparse(const Eigen::SparseMatrix<T> &M, const Vector &V) {
    return Eigen::SparseLU<Eigen::SparseMatrix<T>>(M).solve(V);
  }
};
template struct Uses<float>;
template struct Uses<double>;
