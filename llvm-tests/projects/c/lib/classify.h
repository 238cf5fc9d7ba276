#ifdef __cplusplus
extern "C"
#endif
int classify(int n);
