/* Built twice, with different names for WORK. */
static void WORK(void)
{
}

void run_plugin(void)
{
    WORK();
}
