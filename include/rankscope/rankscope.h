/* Marks for rankscope in your own program. Link with -lrankscope. When the program is not being recorded,
 * each call returns at once and does nothing. */
#ifndef RANKSCOPE_RANKSCOPE_H
#define RANKSCOPE_RANKSCOPE_H

#ifdef __cplusplus
extern "C" {
#endif

/* A named part of the run, on the calling thread. Phases nest, and may be visited many times. */
void rankscope_phase_begin(const char* name);
void rankscope_phase_end(const char* name);

/* Stop and restart the recording of this process, like MPI_Pcontrol(0) and MPI_Pcontrol(1). */
void rankscope_pause(void);
void rankscope_resume(void);

#ifdef __cplusplus
}
#endif

#endif
