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

/* From now on, `variable` of the calling thread is in `state`. A null or empty state ends the sequence until
 * the next one is set, and so does the end of the thread. A null or empty variable is called "state". All
 * names are copied. */
void rankscope_state(const char* variable, const char* state);

/* Names the calling thread, such as "philosopher 3", for the states that it sets from now on. */
void rankscope_entity(const char* name);

/* The same as rankscope_state for something that is no thread, such as a queue. Any thread may set it. */
void rankscope_entity_state(const char* entity, const char* variable, const char* state);

/* Stop and restart the recording of this process, like MPI_Pcontrol(0) and MPI_Pcontrol(1). */
void rankscope_pause(void);
void rankscope_resume(void);

#ifdef __cplusplus
}
#endif

#endif
