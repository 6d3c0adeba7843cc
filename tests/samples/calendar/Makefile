build/tests: src/calendar.c src/calendar.h tests/test_calendar.c
	mkdir -p build
	$(CC) --coverage -o $@ src/calendar.c tests/test_calendar.c
