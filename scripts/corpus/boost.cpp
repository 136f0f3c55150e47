// Instantiates parts of Boost.
#include <boost/algorithm/minmax_element.hpp>
#include <boost/graph/adjacency_list.hpp>
#include <boost/graph/dijkstra_shortest_paths.hpp>
#include <boost/json/src.hpp>
#include <boost/math/special_functions/bessel.hpp>
#include <boost/multiprecision/cpp_int.hpp>
#include <boost/numeric/ublas/lu.hpp>
#include <boost/xpressive/xpressive.hpp>

using namespace boost;
using Graph = adjacency_list<vecS, vecS, directedS, no_property, property<edge_weight_t, int>>;

void paths(const Graph &G, int *Distances) { dijkstra_shortest_paths(G, 0, distance_map(Distances)); }
auto extremes(const float *First, const float *Last) { return first_min_last_max_element(First, Last); }
auto least(const short *First, const short *Last) { return last_min_element(First, Last); }
double bessel(double Order, double X) { return math::cyl_bessel_j(Order, X); }
std::string power(multiprecision::cpp_int A, multiprecision::cpp_int B) {
  return powm(A, A, B).convert_to<std::string>();
}
auto lu(numeric::ublas::matrix<double> &M, numeric::ublas::permutation_matrix<> &P) { return lu_factorize(M, P); }
bool matches(const std::string &Pattern, const std::string &Text) {
  return regex_search(Text, xpressive::sregex::compile(Pattern));
}
