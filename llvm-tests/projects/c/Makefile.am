lib_LTLIBRARIES = libclassify.la
libclassify_la_SOURCES = lib/classify.c
bin_PROGRAMS = app
app_SOURCES = main.cc
app_LDADD = libclassify.la
