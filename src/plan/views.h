#pragma once

#include "core/problem.h"
#include "plan/dispatch.h"

namespace anygemm {

/// Calls `visit` with each tensor's argument and view. Packed weights have none.
template <class P, class Visit>
void for_each_view(P& problem, const Visit& visit) {
  visit(Arg::A, problem.a);
  if (!problem.weights) visit(Arg::B, problem.b);
  if (problem.c) visit(Arg::C, *problem.c);
  if (problem.residual) visit(Arg::Residual, *problem.residual);
  if (problem.rows) visit(Arg::Scales, problem.rows->scales);
  if (problem.rows) visit(Arg::Zeros, problem.rows->zeros);
  if (problem.experts) visit(Arg::Ids, problem.experts->ids);
  visit(Arg::Out, problem.out);
}

inline bool has_columns_of_out(Arg arg) {
  return arg == Arg::C || arg == Arg::Residual || arg == Arg::Out;
}

inline SizedView sized(const Problem& problem, Arg arg, const View& view) {
  if (arg == Arg::A) return problem.sized_a();
  if (arg == Arg::B) return problem.sized_b();
  return has_columns_of_out(arg) ? problem.sized(view) : problem.sized_rows(view);
}

}  // namespace anygemm
