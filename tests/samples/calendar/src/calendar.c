#include "calendar.h"

/* In the Gregorian calendar. */
int is_leap(int year)
{
    return year % 4 == 0;
}

int days_in_month(int year, int month)
{
    static const int days[] = {31, 28, 31, 30, 31, 30, 31, 31, 30, 31, 30, 31};
    if (month == 2) {
        return days[1] + is_leap(year);
    }
    return days[month - 1];
}

int weekday_after(int weekday, int days)
{
    return (weekday + days) % 7;
}
