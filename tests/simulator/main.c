/* Runs a range of seeds, and stops at the first failure. */
#include <ctype.h>
#include <errno.h>
#include <getopt.h>
#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "random.h"
#include "simulator.h"

static const char USAGE[] =
    "usage: simulator [--seed FIRST] [--seeds COUNT] [--small] [--steps] [--seek KIND]\n"
    "  --small  one file, and sizes that a model checker can follow\n"
    "  --steps  print every call and step\n"
    "  --seek   pass over failures of any other kind, such as those that come before a hang\n";

typedef struct campaign {
    uint64_t first;
    uint64_t count;
    sim_failure sought;
    sim_options options;
    sim_observer observer;
} campaign;

static void print_step(void *context, sim_actor actor, const sim_step *step)
{
    char text[256];

    (void)context;
    sim_describe_step(step, text, sizeof text);
    printf("%-13s%s\n", sim_actor_name(actor), text);
}

static void print_call(void *context, sim_actor actor, const char *function)
{
    (void)context;
    printf("backend %u  %s\n", actor, function);
}

static _Noreturn void exit_with_usage(void)
{
    (void)fprintf(stderr, "%sKinds:", USAGE);
    for (sim_failure failure = SIM_HANG; failure < SIM_FAILURE_KINDS; failure++) {
        (void)fprintf(stderr, " %s", sim_failure_name(failure));
    }
    (void)fputc('\n', stderr);
    exit(2);
}

static _Noreturn void refuse(const char *text, const char *expected)
{
    (void)fprintf(stderr, "simulator: \"%s\" is not %s\n", text, expected);
    exit_with_usage();
}

static uint64_t number_from(const char *text)
{
    char *end = NULL;

    errno = 0;
    const uint64_t number = strtoull(text, &end, 10);

    if (!isdigit((unsigned char)text[0]) || *end != '\0' || errno != 0) {
        refuse(text, "a whole number below 2^64");
    }
    return number;
}

static sim_failure failure_from(const char *text)
{
    for (sim_failure failure = SIM_HANG; failure < SIM_FAILURE_KINDS; failure++) {
        if (strcmp(text, sim_failure_name(failure)) == 0) {
            return failure;
        }
    }
    refuse(text, "a kind of failure");
}

static campaign parse(int argc, char **argv)
{
    static const struct option known[] = {
        {"seed", required_argument, NULL, 'f'}, {"seeds", required_argument, NULL, 'n'},
        {"seek", required_argument, NULL, 'k'}, {"small", no_argument, NULL, 'm'},
        {"steps", no_argument, NULL, 'v'},      {NULL, 0, NULL, 0}};
    campaign plan = {.first = 1, .count = 1};

    for (int letter = 0; (letter = getopt_long(argc, argv, "", known, NULL)) != -1;) {
        if (letter == 'f') {
            plan.first = number_from(optarg);
        } else if (letter == 'n') {
            plan.count = number_from(optarg);
        } else if (letter == 'k') {
            plan.sought = failure_from(optarg);
            plan.options.lenient = plan.sought != SIM_STAGED && plan.sought != SIM_BLOCKED;
        } else if (letter == 'm') {
            plan.options.small = true;
        } else if (letter == 'v') {
            plan.observer = (sim_observer){.stepping = print_step, .call_began = print_call};
        } else {
            exit_with_usage();
        }
    }
    if (optind < argc) {
        refuse(argv[optind], "an option");
    }
    return plan;
}

int main(int argc, char **argv)
{
    const campaign plan = parse(argc, argv);
    uint64_t steps = 0;
    uint64_t digest = 0;
    uint64_t passed_over = 0;

    sim_catch_signals();
    for (uint64_t i = 0; i < plan.count; i++) {
        const sim_result result = sim_run(plan.first + i, &plan.options, &plan.observer);

        if (result.failure != SIM_PASSED &&
            (plan.sought == SIM_PASSED || result.failure == plan.sought)) {
            (void)fputs(result.report, stdout);
            return 1;
        }
        passed_over += result.failure != SIM_PASSED;
        steps += result.steps;
        digest += sim_mix(result.digest);
    }
    printf("%" PRIu64 " seeds passed, %" PRIu64 " failed otherwise, %" PRIu64
           " steps, digest %016" PRIx64 "\n",
           plan.count - passed_over, passed_over, steps, digest);
    return 0;
}
