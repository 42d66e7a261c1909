"""Where did the agent get lost?"""
