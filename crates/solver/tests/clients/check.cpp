// Runs every solver through the C API on the current device, and compares with the reference.
// Prints each solver with the number of its runs. Usage: check [PART_OF_A_SOLVERS_NAME]

#include <array>
#include <map>

#include "reference.hpp"

namespace {

constexpr solver_data_type TYPES[] = {SOLVER_F32, SOLVER_F16, SOLVER_BF16};
constexpr solver_layout NCHW = SOLVER_NCHW, NHWC = SOLVER_NHWC;

// Batch, input and output channels, groups, and each axis: input, filter, pad, stride, dilation.
const Sizes CONVOLUTIONS[] = {
    {3, 5, 7, 1, {7, 3, 1}, {6, 3, 1}},
    {2, 6, 9, 3, {11, 3, 2, 2, 1}, {14, 2, 1, 3, 2}},  // no two numbers alike
    {2, 4, 4, 4, {6, 3, 1, 2}, {5, 3, 1}},             // depthwise
    {1, 1, 1, 1, {1, 1}, {1, 1}},
    {2, 2, 3, 1, {2, 5, 4}, {3, 2, 3, 1, 2}},  // outputs that see only padding
    {2, 3, 2, 1, {9, 2, 0, 4}, {8, 1, 0, 3}},  // inputs that no output sees
    {3, 3, 5, 1, {3, 3}, {2, 2}},              // one output in each image
    {5, 2, 3, 1, {8, 2, 1}, {7, 2}},           // enough outputs to split K
    {3, 19, 37, 1, {5, 1}, {7, 1}},            // 1x1
    {2, 6, 12, 3, {3, 1}, {4, 1}},             // 1x1, more groups than images
    {5, 6, 2, 2, {3, 1}, {3, 1}},              // 1x1, more images than groups
    {3, 8, 16, 1, {1, 1}, {1, 1}},             // 1x1, fully connected
    {1, 3, 4, 1, {17, 1}, {19, 1}},            // 1x1, enough outputs to split K
    {2, 3, 4, 1, {4, 1, 1}, {5, 1}},           // 1x1, but padded
    {2, 6, 4, 2, {4, 3, 1, 2}, {3, 2, 0, 3, 2}, true},
    {2, 5, 3, 1, {3, 1}, {4, 1}, true},
    {0, 3, 4, 1, {5, 3}, {5, 3}},
    {2, 0, 4, 1, {5, 3}, {5, 3}},
    {2, 3, 0, 1, {5, 1}, {5, 1}},
};

struct Product {
    int64_t batch, m, n, k, gap;
    float alpha, beta;
    bool shares_a = false;
};

const Product PRODUCTS[] = {
    {1, 1, 1, 1, 0, 1, 0},      {1, 67, 35, 19, 0, 1, 0},        {3, 9, 33, 17, 3, -0.5, 2},
    {2, 16, 8, 32, 8, 2, 1},    {2, 5, 7, 531, 1, 0.25, -1},     {1, 3, 4, 260, 0, 1, 0},
    {3, 1, 9, 5, 2, 1, 1, true}, {2, 9, 1, 5, 2, 1, 0},          {2, 4, 5, 0, 1, 1, 0.5},
    {1, 4, 5, 0, 0, 1, 0},      {1, 0, 5, 3, 0, 1, 0},           {1, 4, 0, 3, 0, 1, 1},
    {0, 4, 5, 3, 0, 1, 0},
};

struct Case {
    std::string name;
    Problem problem;
    std::array<Values, 4> tensors;  // x, w, y and the bias
    size_t written;
    Expected expected;
    float alpha = 0, beta = 0;
};

solver_context* context;
void* stream;
const char* chosen_solvers = "";
std::map<solver_id, size_t> runs;

void compare(const Case& test, const Bytes& bytes, const std::string& solver) {
    const Values& result = test.tensors[test.written];
    const int significant_bits[] = {24, 11, 8};
    const double rounding = std::ldexp(1, -significant_bits[result.tensor.data_type - 1]);
    // That solver stores each tap's share before it adds them up. The others round once.
    const double per_term = std::ldexp(1, -20) + (solver.starts_with("ConvGemmBwdIm2col") ? rounding : 0);
    for (size_t at = 0; at < result.at.size(); ++at) {
        const double found = result.decode(bytes, at), wanted = test.expected.value[at];
        const double bound = rounding * std::fabs(wanted) + per_term * test.expected.magnitude[at];
        if (std::fabs(found - wanted) <= bound || (std::isnan(found) && std::isnan(wanted))) continue;
        fail(test.name + ", " + solver + ": element " + std::to_string(at) + " is " +
             std::to_string(found) + ", not " + std::to_string(wanted));
    }
}

void run(const Case& test, solver_id id, const char* config) {
    const std::string solver = solver_name(id) + std::string(" ") + config;
    size_t workspace_size;
    must(solver_workspace_size(context, test.problem.get(), id, &workspace_size));
    const auto& [x, w, y, bias] = test.tensors;
    const Bytes before[] = {x.encode(), w.encode(), y.encode(), bias.encode()};
    const Buffer buffers[] = {Buffer(before[0]), Buffer(before[1]), Buffer(before[2]), Buffer(before[3])};
    const Buffer workspace(Bytes(workspace_size, 0xff));
    const solver_operands operands{sizeof operands,    buffers[0].pointer, buffers[1].pointer,
                                   buffers[2].pointer, buffers[3].pointer, test.alpha,
                                   test.beta,          workspace.pointer,  workspace.size,
                                   stream};
    if (solver_run(context, test.problem.get(), id, config, &operands) != SOLVER_SUCCESS) {
        fail(test.name + ", " + solver + ": " + solver_last_error());
    }
    hip("hipDeviceSynchronize");
    for (size_t at = 0; at < 4; ++at) {
        if (at == test.written) compare(test, buffers[at].read(), solver);
        else if (buffers[at].read() != before[at]) fail(test.name + ", " + solver + ": changed an input");
    }
    ++runs[id];
}

// With the default config and all others. A GEMM is slow to emulate, and gets one other, at random.
void check(const Case& test) {
    bool is_solved = false;
    for (size_t index = 0; const solver_id id = solver_id_at(index); ++index) {
        int applicable;
        must(solver_is_applicable(context, test.problem.get(), id, &applicable));
        is_solved |= applicable;
        if (!applicable || !std::strstr(solver_name(id), chosen_solvers)) continue;
        std::vector<std::string> configs;
        for (solver_config config;; configs.push_back(config.text)) {
            must(solver_config_at(context, test.problem.get(), id, configs.size(), &config));
            if (!config.text[0]) break;
        }
        static std::minstd_rand turn;
        if (std::strstr(solver_name(id), "Gemm")) configs = {configs[turn() % configs.size()]};
        for (const std::string& config : configs) run(test, id, config.c_str());
        run(test, id, "");
    }
    if (!is_solved) fail(test.name + ": no solver applies");
}

// What is written starts as NaN, so that reading it or leaving any of it shows.
void check_convolution(const std::string& name, const solver_convolution& c) {
    const size_t written = (c.direction + 2) % 3;
    Case test{name, make_problem(solver_problem_create_convolution, &c),
              {Values::random(c.x), Values::random(c.w), Values::random(c.y), {c.y, {}}}, written, {}};
    auto& [x, w, y, bias] = test.tensors;
    test.tensors[written].at.assign(test.tensors[written].at.size(), NAN);
    test.expected = convolve(c, x, w, y);
    check(test);

    if (c.direction != SOLVER_FORWARD || c.transposed) return;
    static std::minstd_rand turn;
    const solver_activation activation = turn() % 4;
    test.name += ", activation " + std::to_string(activation);
    test.problem = make_problem(solver_problem_create_fused, &c, activation);
    test.alpha = activation == SOLVER_LEAKY_RELU ? 0.25 : 1.5;
    bias = Values::random(matrices(c.y.data_type, 1, 1, c.y.dims[1]));
    add_bias_and_activate(test.expected, y, bias, activation, test.alpha);
    check(test);
}

void check_convolutions(solver_data_type type) {
    const Layouts mixed[] = {{NCHW, NCHW, NHWC}, {NCHW, NHWC, NCHW}, {NHWC, NCHW, NCHW},
                             {NHWC, NHWC, NCHW}, {NHWC, NCHW, NHWC}, {NCHW, NHWC, NHWC}};
    for (const Sizes& sizes : CONVOLUTIONS) {
        const size_t number = &sizes - CONVOLUTIONS;
        for (solver_direction direction = 0; direction < 3; ++direction) {
            // Each shape meets all the mixed layouts over the types and directions.
            for (const Layouts& l : {Layouts{NCHW}, Layouts{NHWC}, mixed[(number + 3 * type + direction) % 6]}) {
                char name[80];
                std::snprintf(name, sizeof name, "convolution %zu, type %d, direction %d, layouts %d%d%d",
                              number, type, direction, l.x, l.w, l.y);
                check_convolution(name, describe(sizes, direction, type, l));
            }
        }
    }
}

void check_products(solver_data_type type) {
    for (const Product& p : PRODUCTS) {
        for (int by_columns = 0; by_columns < 8; ++by_columns) {
            const solver_gemm gemm{sizeof gemm,
                                   matrices(type, p.shares_a ? 1 : p.batch, p.m, p.k, by_columns & 1, p.gap),
                                   matrices(type, p.batch, p.k, p.n, by_columns & 2, p.gap),
                                   matrices(type, p.batch, p.m, p.n, by_columns & 4, p.gap)};
            char name[80];
            std::snprintf(name, sizeof name, "product %td, type %d, by columns %d", &p - PRODUCTS, type, by_columns);
            Case test{name, make_problem(solver_problem_create_gemm, &gemm),
                      {Values::random(gemm.a), Values::random(gemm.b), Values::random(gemm.c), {gemm.c, {}}},
                      2, {}, p.alpha, p.beta};
            auto& [a, b, c, unused] = test.tensors;
            if (p.beta == 0) c.at.assign(c.at.size(), NAN);
            test.expected = multiply(p.alpha, a, b, p.beta, c);
            check(test);
        }
    }
}

}  // namespace

int main(int count, char** arguments) {
    if (count > 1) chosen_solvers = arguments[1];
    must(solver_context_create_for_device(&context));
    hip("hipStreamCreate", &stream);
    for (const solver_data_type type : TYPES) {
        check_convolutions(type);
        check_products(type);
    }
    for (size_t index = 0; const solver_id id = solver_id_at(index); ++index) {
        std::printf("%s %zu\n", solver_name(id), runs[id]);
    }
    hip("hipStreamDestroy", stream);
    solver_context_destroy(context);
}
