#include "kernels/expression/evaluate.hh"

void expression_value_f32(const struct expression *expression, const float *variables,
                          float result[2])
{
    complex<float> value = expression_value(*expression, (const complex<float> *)variables);
    result[0] = value.x, result[1] = value.y;
}

void expression_value_f64(const struct expression *expression, const double *variables,
                          double result[2])
{
    complex<double> value = expression_value(*expression, (const complex<double> *)variables);
    result[0] = value.x, result[1] = value.y;
}
