// Valid as C and as C++. Each function says how many calls of what it keeps after the pass.
#ifdef __cplusplus
extern "C" {
#endif
int printf(const char *, ...);
void omp_set_num_threads(int), omp_set_dynamic(int), omp_set_max_active_levels(int);
void omp_set_nested(int);
int omp_get_max_threads(void), omp_get_dynamic(void), omp_get_max_active_levels(void);
int omp_get_level(void), omp_get_thread_num(void), omp_get_num_threads(void);
#define SHOW(value) (shown[count++] = value)

int counter, shown[100], count;
__attribute__((weak)) void elsewhere(void) { omp_set_num_threads(5); }
static void choose_three(void) { omp_set_num_threads(3); }
static int square(int x) { return x * x; }

// omp_get_max_threads 0, omp_get_dynamic 0
void set_then_get(int n) {
  omp_set_num_threads(n);
  omp_set_dynamic(n);
  SHOW(omp_get_max_threads());
  SHOW(omp_get_dynamic());
  omp_set_dynamic(0);
  omp_set_num_threads(-4);
  SHOW(omp_get_max_threads());
}

// omp_get_max_threads 0
void set_by_a_callee(int n) {
  choose_three();
#pragma omp parallel if (n)
  omp_set_num_threads(9 + __atomic_fetch_add(&counter, 0, __ATOMIC_RELAXED));
#pragma omp task if (0)
  elsewhere();
  SHOW(omp_get_max_threads());
}

// omp_get_max_threads 2
void set_out_of_sight(int n) {
  omp_set_num_threads(2);
  elsewhere();
  SHOW(omp_get_max_threads());
  SHOW(omp_get_max_threads());
  if (n) omp_set_num_threads(2);
  SHOW(omp_get_max_threads());
}

// omp_get_max_active_levels 2
void levels(int n) {
  omp_set_max_active_levels(2);
  SHOW(omp_get_max_active_levels());
  omp_set_max_active_levels(n);
  SHOW(omp_get_max_active_levels());
  omp_set_nested(0);
  SHOW(omp_get_max_active_levels());
}

// omp_get_level 1
void repeated(int n) {
  if (n) SHOW(omp_get_level());
  elsewhere();
#pragma omp parallel if (0)
  SHOW(omp_get_level());
  for (int i = 0; i < 2; i++) SHOW(omp_get_level());
}

// __kmpc_fork_call 0, __kmpc_push_num_threads 0, __kmpc_serialized_parallel 0
void no_effect(int n) {
#pragma omp parallel num_threads(4) proc_bind(close) if (n)
  {
    int cells[4] = {0};
    cells[n & 3] = square(omp_get_thread_num());
    omp_set_num_threads(cells[0]);
#pragma omp barrier
  }
#pragma omp parallel for
  for (int i = 0; i < n; i++) square(i + counter);
}

// __kmpc_fork_call 1, __kmpc_push_num_threads 0
void clause_goes_with_its_region(int n) {
  omp_set_num_threads(2);
#pragma omp parallel num_threads(3)
  square(n);
#pragma omp parallel
#pragma omp master
  SHOW(omp_get_num_threads());
}

// __kmpc_fork_call 4
void effects(int n) {
  int shared = 0;
#pragma omp parallel num_threads(1)
  shared = n;
#pragma omp parallel
#pragma omp atomic
  counter++;
#pragma omp parallel num_threads(2)
#pragma omp single
#pragma omp task
  counter++;
#pragma omp parallel
#pragma omp parallel num_threads(1)
  (void)*(volatile int *)&counter;
  SHOW(shared + counter);
}

#ifdef __cplusplus
}
#endif

int main(void) {
  void (*all[])(int) = {set_then_get, set_by_a_callee, set_out_of_sight, levels, repeated,
                        no_effect, clause_goes_with_its_region, effects};
  for (int n = -2; n <= 2; n += 2)
    for (int i = 0; i < 8; i++) all[i](n);
  for (int i = 0; i < count; i++) printf("%d\n", shown[i]);
}
