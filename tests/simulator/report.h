/* Failures, worded for a person. */
#ifndef SIM_REPORT_H
#define SIM_REPORT_H

#include "world.h"

void sim_report_reset(void);
sim_result sim_report_result(void);

#endif
