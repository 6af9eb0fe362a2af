/* Starts measured commands on the recorder's behalf.
 *
 * A child of the JVM would inherit its peak memory, raised limits and signal state, and lose the
 * caller's descriptors. So this program runs first, and forks: the parent becomes the JVM, and the
 * child stays as the caller left it and forks each command. Starter.java is the other end.
 *
 *   starter JAVA ARGS...      run the JVM, with PERFQUET_STARTER naming the socket to this server
 *   starter --known-work N    run a loop of 2 N instructions, to calibrate counters on
 */
#define _GNU_SOURCE
#include <errno.h>
#include <fcntl.h>
#include <signal.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/resource.h>
#include <sys/socket.h>
#include <sys/wait.h>
#include <time.h>
#include <unistd.h>

enum { FAILED = 125 };

/* Followed by `bytes` of zero-ended strings: the arguments, then the environment. */
struct request {
  int64_t arguments, variables, bytes, silenced;
};

struct started {
  int64_t error, time_ns;
};

struct ended {
  int64_t status, time_ns;
  struct rusage usage;
};

static sigset_t callers_mask;
static struct sigaction callers_sigchld;

static void fail(const char *what) {
  fprintf(stderr, "perfquet: %s: %s\n", what, strerror(errno));
  _exit(FAILED);
}

static int64_t now_ns(void) {
  struct timespec now;
  clock_gettime(CLOCK_MONOTONIC, &now);
  return now.tv_sec * INT64_C(1000000000) + now.tv_nsec;
}

/* The server ends quietly when the recorder has gone. A running command carries on. */
static void receive(int fd, void *into, size_t size) {
  if (size > 0 && recv(fd, into, size, MSG_WAITALL) != (ssize_t)size) _exit(0);
}

static void reply(int fd, const void *from, size_t size) {
  if (send(fd, from, size, MSG_NOSIGNAL) != (ssize_t)size) _exit(0);
}

/* The ends stay clear of 0 to 2, which the caller may have closed on purpose. */
static void connect_pair(int ends[2]) {
  if (socketpair(AF_UNIX, SOCK_STREAM, 0, ends) != 0) fail("cannot make a socket");
  int low[2] = {ends[0], ends[1]};
  for (int i = 0; i < 2; i++) ends[i] = fcntl(low[i], F_DUPFD_CLOEXEC, 3);
  if (ends[0] < 0 || ends[1] < 0) fail("cannot make a socket");
  close(low[0]);
  close(low[1]);
}

static char **split(char **text, int64_t count) {
  char **strings = calloc(count + 1, sizeof *strings);
  if (!strings) fail("cannot start the command");
  for (int64_t i = 0; i < count; i++, *text += strlen(*text) + 1) strings[i] = *text;
  return strings;
}

static void become_command(int server, const struct request *request, char *text) {
  char **arguments = split(&text, request->arguments);
  environ = split(&text, request->variables);
  if (request->silenced) {
    int null = open("/dev/null", O_RDWR);
    if (dup2(null, 0) < 0 || dup2(null, 1) < 0) fail("cannot open /dev/null");
    if (null > 1) close(null);
  }
  char go;
  receive(server, &go, 1);
  sigaction(SIGCHLD, &callers_sigchld, NULL);
  sigprocmask(SIG_SETMASK, &callers_mask, NULL);
  struct started started = {0, now_ns()};
  reply(server, &started, sizeof started);
  execvp(arguments[0], arguments);
  started.error = errno;
  reply(server, &started, sizeof started);
  _exit(FAILED);
}

static void run_command(int recorder) {
  struct request request;
  receive(recorder, &request, sizeof request);
  char *text = malloc(request.bytes);
  if (!text) fail("cannot start the command");
  receive(recorder, text, request.bytes);
  int ends[2];
  connect_pair(ends);
  int64_t pid = fork();
  if (pid < 0) fail("cannot fork the command");
  if (pid == 0) {
    close(recorder);
    close(ends[0]);
    become_command(ends[1], &request, text);
  }
  close(ends[1]);
  free(text);
  reply(recorder, &pid, sizeof pid);

  char go;
  receive(recorder, &go, 1);
  struct started started = {0, now_ns()};
  if (go && send(ends[0], &go, 1, MSG_NOSIGNAL) == 1) {
    /* A successful exec closes the other end. A failed one sends a second message. */
    while (recv(ends[0], &started, sizeof started, MSG_WAITALL) > 0) continue;
  }
  close(ends[0]);
  reply(recorder, &started, sizeof started);

  struct ended ended;
  int status;
  if (wait4(pid, &status, 0, &ended.usage) < 0) fail("cannot wait for the command");
  ended.time_ns = now_ns();
  ended.status = WIFSIGNALED(status) ? 128 + WTERMSIG(status) : WEXITSTATUS(status);
  reply(recorder, &ended, sizeof ended);
}

static void known_work(uint64_t rounds) {
#if defined(__x86_64__)
  __asm__ volatile("1: dec %0; jnz 1b" : "+r"(rounds) : : "cc");
#elif defined(__aarch64__)
  __asm__ volatile("1: subs %0, %0, #1; b.ne 1b" : "+r"(rounds) : : "cc");
#else
#error "perfquet records on x86-64 and arm64"
#endif
}

int main(int argc, char **argv) {
  if (argc == 3 && strcmp(argv[1], "--known-work") == 0) {
    known_work(strtoull(argv[2], NULL, 10));
    return 0;
  }
  const char *environment = getenv("PERFQUET_ENVIRONMENT");
  if (argc < 2 || !environment) {
    fputs("perfquet: the starter is run by the perfquet launcher\n", stderr);
    return FAILED;
  }

  sigset_t signals;
  sigfillset(&signals);
  sigprocmask(SIG_SETMASK, &signals, &callers_mask);
  sigaction(SIGCHLD, &(struct sigaction){.sa_handler = SIG_DFL}, &callers_sigchld);
  int ends[2];
  connect_pair(ends);
  pid_t server = fork();
  if (server < 0) fail("cannot fork");
  if (server == 0) {
    close(ends[0]);
    close(atoi(environment));
    for (;;) run_command(ends[1]);
  }

  /* Blocked in every thread of the JVM, these wait for its signalfd, however early they come. */
  struct sigaction hangup;
  sigaction(SIGHUP, NULL, &hangup);
  sigemptyset(&signals);
  sigaddset(&signals, SIGINT);
  sigaddset(&signals, SIGQUIT);
  sigaddset(&signals, SIGTERM);
  if (hangup.sa_handler != SIG_IGN) sigaddset(&signals, SIGHUP);
  sigprocmask(SIG_SETMASK, &signals, NULL);

  /* Otherwise the JVM would open a file as descriptor 2, and write its messages into it. */
  int null;
  while ((null = open("/dev/null", O_RDWR)) >= 0 && null <= 2) continue;
  close(null);
  char number[16];
  snprintf(number, sizeof number, "%d", ends[0]);
  fcntl(ends[0], F_SETFD, 0);
  setenv("PERFQUET_STARTER", number, 1);
  execv(argv[1], argv + 1);
  fail(argv[1]);
}
