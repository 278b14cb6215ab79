#include <pthread.h>
#include "calls.h"

TARGET(private_job) TARGET(private_once) TARGET(returned) TARGET(exited) TARGET(specific)

struct job { pthread_t thread; pthread_mutex_t lock; pthread_cond_t ready; fn run; };
static fn result = returned, exit_result = exited, mine = specific, first = private_once;
static pthread_key_t key;
static pthread_once_t once = PTHREAD_ONCE_INIT;

static void destroy(void *value) { CALL(*(fn *)value); }
static void set_up(void) {
  pthread_key_create(&key, destroy);
  CALL(first); // exact
}
static void *work(void *given) {
  struct job *job = given;
  pthread_once(&once, set_up);
  pthread_setspecific(key, &mine);
  CALL(*(fn *)pthread_getspecific(key));
  pthread_mutex_lock(&job->lock);
  CALL(job->run); // exact
  pthread_cond_signal(&job->ready);
  pthread_mutex_unlock(&job->lock);
  return &result;
}
static void *leave(void *given) { pthread_exit(given); }

int main(void) {
  struct job job;
  void *got;
  job.run = private_job;
  pthread_mutex_init(&job.lock, NULL);
  pthread_cond_init(&job.ready, NULL);
  pthread_create(&job.thread, NULL, work, &job);
  pthread_join(job.thread, &got);
  CALL(*(fn *)got);
  pthread_create(&job.thread, NULL, leave, &exit_result);
  pthread_join(job.thread, &got);
  CALL(*(fn *)got);
}
