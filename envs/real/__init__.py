"""The hardware rig: drivers, a control process, and an emulator to rehearse on."""
