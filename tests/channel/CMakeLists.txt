gpudoctor_test(channel_test SOURCES races_test.cpp LINK gpudoctor_channel)
