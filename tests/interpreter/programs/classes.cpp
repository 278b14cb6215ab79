#include <cstdio>
#include <exception>
#include <functional>
#include <stdexcept>
#include <string>
#include <typeinfo>
#include <vector>

struct Top {
  int top = 1;
  virtual ~Top() {}
};
struct Left : virtual Top {
  int left = 2;
};
struct Right : virtual Top {
  int right = 3;
};
struct Hidden {};
struct Bottom : Left, Right, private Hidden {};
struct Own : Left, std::range_error {
  Own() : std::range_error(std::string("a message of my own")) {}
  ~Own() { puts("~Own"); }
};
struct Witness {
  ~Witness() { printf("%d in flight\n", std::uncaught_exceptions()); }
};

static void report(void (*action)()) {
  try {
    Witness witness;
    action();
  } catch (Hidden &) {
    puts("hidden");
  } catch (const std::exception &e) {
    printf("%s: %s\n", typeid(e).name(), e.what());
  } catch (Right r) {
    printf("right %d %d\n", r.right, r.top);
  } catch (const Right *r) {
    printf("pointer %d\n", r->right);
  } catch (void *) {
    puts("void pointer");
  } catch (const char *text) {
    puts(text);
  }
}

static Bottom bottom;
static Left left;
static volatile size_t huge = size_t(1) << 61;
static char *volatile kept;

int main() {
  report([] { throw Bottom(); });
  report([] { throw &bottom; });
  report([] { throw &left; });
  report([] { throw "text"; });
  report([] { throw Own(); });
  report([] { std::vector<int>(2).at(5); });
  report([] { std::function<void()>()(); });
  report([] { kept = new char[huge]; });
  report([] { (void)dynamic_cast<Right &>(left); });
  report([] { std::rethrow_exception(std::make_exception_ptr(std::invalid_argument("made"))); });
  report([] {
    std::exception_ptr saved;
    try {
      throw Own();
    } catch (...) {
      saved = std::current_exception();
    }
    std::rethrow_exception(saved);
  });
  Top *volatile top = &bottom;
  Left *volatile side = &bottom;
  printf("%d %d %d %s\n", dynamic_cast<Right *>(top)->right, dynamic_cast<Right *>(side)->right,
         !dynamic_cast<Own *>(top), typeid(int).name());
}
