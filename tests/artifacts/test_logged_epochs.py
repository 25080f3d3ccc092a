"""A notebook's bar shows the step after the one that its epoch is of: 2 of 109 is 0.02."""


def test_why_allows_for_the_step_that_a_bar_is_ahead(workspace):
    workspace.save("log", "[  3/545 00:01 < 10:00, 1.2 it/s, Epoch 0.02/5]")
    words = ("--log", workspace.path("log"), "--examples=7000", "--batch-size=4", "--accumulation=16")
    assert workspace.report("why", *words)["explanations"][0]["total_steps"] == 545
