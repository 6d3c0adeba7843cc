int is_leap(int year);
int days_in_month(int year, int month);
int weekday_after(int weekday, int days);
