from collrun.installation import start_program

start_program("collrun")
