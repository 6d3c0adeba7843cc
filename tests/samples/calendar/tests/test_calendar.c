/* Runs every test, or the one that its argument names, and writes JUnit XML to standard output. */
#include <stdio.h>
#include <string.h>

#include "../src/calendar.h"

static int failures;

#define EXPECT(got, wanted) \
    if ((got) != (wanted)) \
    failures++, printf("<failure>%s:%d: got %d, not %d</failure>", __FILE__, __LINE__, (got), (wanted))

#define RUN(name) \
    if (argc < 2 || !strcmp(argv[1], #name)) \
    printf("<testcase classname='calendar' name='" #name "'>"), test_##name(), puts("</testcase>")

static void test_january(void)
{
    EXPECT(days_in_month(2026, 1), 31);
}

static void test_centuries(void)
{
    EXPECT(days_in_month(1900, 2), 28);
    EXPECT(days_in_month(2000, 2), 29);
}

static void test_weekdays(void)
{
    EXPECT(weekday_after(5, 3), 1);
}

int main(int argc, char **argv)
{
    puts("<testsuite>");
    RUN(january);
    RUN(centuries);
    RUN(weekdays);
    puts("</testsuite>");
    return failures > 0;
}
